// The Edit tab: the selected element in its authored and baked forms, and the buttons that change the map.

import type { Game } from "../game";
import { button, h, setChoices, showJson } from "../ui/dom";
import { toast, toastError } from "../ui/toasts";
import type { Editor } from "./editor";
import type { Tab } from "./panel";

export function inspectorTab({ connection }: Game, editor: Editor): Tab {
  const type = Object.assign(h("select#pickup-type"), { ariaLabel: "Pickup type" });
  const place = button("Place", "Then click on the ground", () => {
    editor.placing = type.value;
    toast(`Click on the ground to place a ${type.value} pickup`);
  });
  const remove = button("Delete", "Delete the selected element (Del)", () => editor.deleteSelection());
  const tools = h(
    "div.row",
    type,
    place,
    remove,
    button("Undo", "Undo the last edit (Ctrl+Z)", () => editor.undo()),
  );

  const copy = button("Copy to my mods", "The copy then replaces the built-in mod", () =>
    connection.design("copyToMods", {}).then((folder) => toast(`Copied to ${folder}`, "good"), toastError),
  );
  const builtIn = h("div.note", "This map is built in, so it cannot be edited where it is. ", copy);
  const details = h("div.scroll#inspector");

  const show = (): void => {
    const { id, inspection } = editor.selected ?? {};
    remove.disabled = inspection?.readOnly !== null;
    if (!inspection) {
      details.replaceChildren(
        h("p", "Click an element to inspect it, and drag its arrows to move it. C gives you a free camera."),
      );
      return;
    }
    const form = (title: string, value: unknown): HTMLElement[] => [
      h("h4", title),
      h("pre", value === null ? "none" : showJson(value)),
    ];
    details.replaceChildren(
      h("h3", id),
      h("div.place", inspection.place),
      h("div", inspection.inScript && h("div.note", inspection.readOnly)),
      ...form("Authored", inspection.authored),
      ...form("Baked", inspection.baked),
      ...form("Render", inspection.render),
    );
  };
  editor.onSelect(show);
  connection.on("workshop", ({ pickupTypes, mapIsBuiltIn }) => {
    setChoices(type, pickupTypes, "nitro");
    builtIn.hidden = !mapIsBuiltIn;
    place.disabled = mapIsBuiltIn;
    // The selection may just have become editable.
    if (editor.selected) editor.select(editor.selected.id);
  });
  show();
  return { body: h("section", builtIn, tools, details) };
}
