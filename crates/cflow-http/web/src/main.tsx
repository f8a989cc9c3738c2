import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { adoptToken } from "./api/client";
import { App } from "./app/App";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/content.css";
import "./styles/pages.css";

adoptToken();
const root = document.getElementById("root");
if (root)
  createRoot(root).render(
    <StrictMode>
      <App />
    </StrictMode>,
  );
