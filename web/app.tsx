import { render } from "preact";
import "./styles/theme.css";
import "./styles/base.css";
import { followLinks } from "./shell/address";
import { Shell } from "./shell/shell";
import { applyTheme } from "./shell/theme";

applyTheme();
followLinks();
render(<Shell />, document.body);
