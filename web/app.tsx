import { render } from "preact";
import "./styles/theme.css";
import "./styles/base.css";
import { followLinks } from "./shell/address";
import { followSession, Shell } from "./shell/shell";
import { applyTheme } from "./shell/theme";

applyTheme();
followLinks();
followSession();
render(<Shell />, document.body);
