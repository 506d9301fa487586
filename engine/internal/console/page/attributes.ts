import { url } from "./api.js";
import { h, show } from "./dom.js";
import { textOf, valueText } from "./format.js";
import type { PlayerDetail, Value } from "./types.js";
import type { Visit } from "./visit.js";
import { field, select } from "./widgets.js";

const TYPES = {
  int: "integer", float: "float", text: "text", bytes: "bytes, written as text", base64: "bytes, written in base64",
  schema: "as the game's schema says", delete: "delete the attribute",
};

/** A number with separators looks like an integer too, so that the server refuses it and does not keep it as text. */
function looksLike(text: string): string {
  if (/^[-+]?\d*\.\d+$/.test(text)) return "float";
  return /^([-+]?\d[\d.,_'\s]*)?$/.test(text) ? "int" : "text";
}

const isBinary = (value: Value | undefined): value is { base64: string } =>
  typeof value === "object" && value.base64 !== undefined && textOf(value.base64) === undefined;

export function setAttribute(visit: Visit, p: PlayerDetail, name = "", old: Value = ""): Promise<void> {
  const types = new Map(Object.entries(p.types));
  const names = h("datalist", { id: "attribute-names" }, [...types.keys()].map((value) => h("option", { value })));
  const attribute = h("input", { value: name, required: true, placeholder: "gold, or bag/potion", autocapitalize: "off" });
  attribute.setAttribute("list", names.id);
  const value = h("textarea", { value: isBinary(old) ? old.base64 : valueText(old), rows: 2, className: "mono", spellcheck: false });
  const type = select(TYPES);
  const standing = h("p", "note");
  const meant = h("input", { type: "checkbox" });
  const meantField = h("label", "check", meant, "Mark it as new, even if its name is nearly another's");

  // The type follows the name and the value, until the operator chooses one.
  let chosen = false;
  const update = () => {
    const path = types.has(attribute.value) ? attribute.value : attribute.value.trim();
    const held = types.get(path);
    const usual = isBinary(p.attributes[path]) ? "base64" : (held ?? looksLike(value.value.trim()));
    if (!chosen) type.value = p.in_schema.includes(path.split("/")[0] ?? "") ? "schema" : usual;
    value.disabled = type.value === "delete";
    meantField.hidden = !path || held !== undefined;
    show(standing, path && (held ? `${p.name} has ${path} as ${held}.` : `${p.name} has no ${path} yet.`));
  };
  attribute.oninput = value.oninput = update;
  type.onchange = () => {
    chosen = true;
    update();
  };
  value.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    value.form?.querySelector<HTMLElement>("button.solid")?.click();
  };
  update();

  const act = async () => {
    const write = value.disabled ? { delete: true } : { value: value.value, type: type.value === "schema" ? "" : type.value, new: meant.checked };
    const saved = await visit.api.change<{ attribute: string; type?: string }>("POST", url`api/players/${p.id}/attributes`, { attribute: attribute.value, ...write });
    return `${saved.attribute} of ${p.name} is ${saved.type ? `saved as ${saved.type}` : "deleted"}.`;
  };
  const body = [field("Attribute", attribute), names, standing, field("Value", value), field("Type", type), meantField];
  return visit.ask({ title: `Set an attribute of ${p.name}`, body, verb: "Save", act });
}
