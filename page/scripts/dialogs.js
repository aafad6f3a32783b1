// Forms, dialogs and brief messages.

const TOAST_MILLISECONDS = 4000;

/** @param {string} words */
function toast(words) {
  const node = h("p", icon("pass"), words);
  fill(document.getElementById("toasts"), node);
  setTimeout(() => node.remove(), TOAST_MILLISECONDS);
}

/** @param {string} label @param {HTMLElement} control */
function field(label, control) {
  return h("label.field", h("span", label), control);
}

/** @param {string} label @param {object} properties */
function amountField(label, properties = {}) {
  return field(label, h("input", { name: "amount", type: "number", min: 1, required: true, ...properties }));
}

/** @param {boolean} required */
function reasonField(required) {
  return field(
    required ? "Reason" : "Reason (optional)",
    h("textarea", { name: "reason", rows: 3, required }),
  );
}

/** One of `answer`'s values. @param {{value: string, label: string, tone?: string, key?: string}} option */
function choice({ value, label, tone = "wait", picture, key }, type = "radio") {
  const input = h("input", { type, name: "answer", value, required: type === "radio", "data-key": key });
  const hint = key && h("kbd", { "aria-hidden": "true" }, key.toUpperCase());
  return h(`label.choice.${tone}`, input, picture && icon(picture), label, hint);
}

/**
 * A form that sends once at a time, and on a refusal says why and keeps what was typed.
 * @param {(fields: FormData) => Promise<unknown>} send
 */
function form(send, ...content) {
  const problem = h("p.problem", { role: "alert" });
  async function attempt(action) {
    if (node.ariaBusy === "true") return;
    node.ariaBusy = "true";
    fill(problem);
    try {
      await action();
    } catch (error) {
      fill(problem, error.message);
    }
    node.ariaBusy = "false";
  }
  const onsubmit = (event) => {
    event.preventDefault();
    attempt(() => send(new FormData(node)));
  };
  const node = h("form", { onsubmit, autocomplete: "off" }, content, problem);
  return Object.assign(node, { attempt });
}

/** @param {string} title */
function showDialog(title, ...content) {
  const dialog = h(
    "dialog",
    { "aria-label": title, onclose: () => dialog.remove() },
    h("h2", title),
    content,
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * A button that opens a form. `send` gets an idempotency key, so a second try moves no credits twice.
 * @param {{label: string, words: string, fields?: () => unknown, done: string,
 *   send: (fields: FormData, once: string) => Promise<unknown>}} action
 * @param {() => void} refresh
 */
function actionButton({ label, words, fields, send, done }, refresh) {
  return button(label, () => {
    const once = crypto.getRandomValues(new Uint32Array(4)).join("-");
    const submit = async (values) => {
      await send(values, once);
      dialog.close();
      toast(done);
      refresh();
    };
    const buttons = h(
      "footer",
      button("Back", () => dialog.close()),
      h("button.button.primary", label),
    );
    const dialog = showDialog(label, form(submit, h("p.muted", words), fields?.(), buttons));
  });
}
