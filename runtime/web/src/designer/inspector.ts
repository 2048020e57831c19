// The Edit tab shows the selected element in its authored and baked forms, and has the buttons that change the map.

import type { Connection } from "../net/connection";
import { createButton, createElement, setOptions } from "../ui/dom";
import { formatJson } from "../ui/format";
import { toast, toastError } from "../ui/toasts";
import type { Editor, EditorSelection } from "./editor";
import type { Tab } from "./tabs";

export function createInspectorTab(connection: Connection, editor: Editor): Tab {
  const typeSelect = createElement("select#pickup-type");
  typeSelect.ariaLabel = "Pickup type";
  const placeButton = createButton("Place", "Then click on the ground", () => {
    editor.pickupTypeToPlace = typeSelect.value;
    toast(`Click on the ground to place a ${typeSelect.value} pickup`);
  });
  const deleteButton = createButton("Delete", "Delete the selected element (Del)", () => editor.deleteSelection());
  const undoButton = createButton("Undo", "Undo the last edit (Ctrl+Z)", () => editor.undo());
  const toolbar = createElement("div.row", typeSelect, placeButton, deleteButton, undoButton);
  const builtInNote = createBuiltInNote(connection);
  const details = createElement("div.scroll#inspector");

  function showSelection(): void {
    deleteButton.disabled = !editor.isSelectionEditable;
    details.replaceChildren(...renderSelection(editor.selection));
  }

  editor.onSelect(showSelection);
  connection.on("workshop", ({ pickupTypes, mapIsBuiltIn }) => {
    setOptions(typeSelect, pickupTypes, "nitro");
    builtInNote.hidden = !mapIsBuiltIn;
    placeButton.disabled = mapIsBuiltIn;
    // The selection is inspected again, because it may just have become editable.
    if (editor.selection) editor.select(editor.selection.id);
  });
  showSelection();
  return { body: createElement("section", builtInNote, toolbar, details) };
}

function createBuiltInNote(connection: Connection): HTMLElement {
  const copyButton = createButton("Copy to my mods", "The copy then replaces the built-in mod", () =>
    connection.design("copyToMods", {}).then((folder) => toast(`Copied to ${folder}`, "good"), toastError),
  );
  return createElement("div.note", "This map is built in, so it cannot be edited where it is. ", copyButton);
}

function renderSelection(selection: EditorSelection | undefined): HTMLElement[] {
  if (!selection) {
    return [
      createElement("p", "Click an element to inspect it, and drag its arrows to move it. C gives you a free camera."),
    ];
  }
  const { id, inspection } = selection;
  const notes = createElement("div");
  if (inspection.inScript) notes.append(createElement("div.note", inspection.readOnly));
  return [
    createElement("h3", id),
    createElement("div.place", inspection.place),
    notes,
    ...renderValue("Authored", inspection.authored),
    ...renderValue("Baked", inspection.baked),
    ...renderValue("Render", inspection.render),
  ];
}

function renderValue(title: string, value: unknown): HTMLElement[] {
  return [createElement("h4", title), createElement("pre", value === null ? "none" : formatJson(value))];
}
