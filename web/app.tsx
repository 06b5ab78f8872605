import { render } from "preact";
import "./styles/base.css";

render(<h1>muster</h1>, document.body);
