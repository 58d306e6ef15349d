// Fills the impact of a commit when the reader opens it, since finding that may take seconds.

import { explained, fragment } from "./server.js";

const section = document.querySelector("#impact");
const list = section?.querySelector(".symbol");
const link = list?.querySelector("a");

if (section && list && link) {
  const fill = async () => {
    try {
      list.replaceChildren(...(await fragment(`${link.href}&part=true`, new AbortController().signal)));
    } catch (error) {
      link.textContent = explained(error);
    }
  };
  section.addEventListener("toggle", fill, { once: true });
}
