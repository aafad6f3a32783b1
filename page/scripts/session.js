// Signing in: with a key, or with a name where the server has no keys. Either lasts as long as the tab.

const STORED = `countersign ${ROOT}`;

/** Whether the caller can be asked to verify. The operator's key and an observer's only oversee. */
function hasInbox() {
  return session.isOpen || !["operator", "observer"].includes(session.role);
}

/** @param {{name?: string, key?: string}} credential */
async function signIn({ name, key }) {
  if (key && !/^[ -~]+$/.test(key))
    throw new ApiError("That is not a key. Copy it again, and nothing else.", 401);
  const { caller } = await call("info", { headers: key ? { Authorization: `Bearer ${key}` } : {} });
  const isOpen = !caller.authenticated;
  if (isOpen) {
    if (!name || /^\.\.?$|[/?#]/.test(name)) throw new ApiError("Give a name with no /, ? or # in it.", 400);
    await get(path`agents/${name}/inbox`, { limit: 1 });
  }
  Object.assign(session, { name: isOpen ? name : caller.subject_id, role: caller.role, key, isOpen });
  sessionStorage.setItem(STORED, JSON.stringify({ name, key }));
  showShell();
}

/** @param {string} [why] */
function signOut(why) {
  sessionStorage.removeItem(STORED);
  Object.assign(session, { name: null, role: null, key: null });
  start(why);
}

function brand() {
  return h("span.brand", icon("logo"), h("span", "Countersign"));
}

/** @param {boolean} isOpen @param {string} [why] */
function signInScreen(isOpen, why) {
  const [name, label, words] = isOpen
    ? ["name", "Your name", "This server has no keys, so anyone on this machine can review under any name."]
    : ["key", "Your key", "The operator issues keys. Yours stays in this tab until you close it."];
  const input = h("input", { name, type: isOpen ? "text" : "password", required: true, spellcheck: "false" });
  const send = () => signIn({ [name]: input.value.trim() });
  queueMicrotask(() => input.focus());
  const panel = h(
    "div.card",
    h("h1", "Sign in to review"),
    why && h("p.notice.warn", { role: "alert" }, why),
    form(send, field(label, input), h("button.button.primary", "Sign in")),
    h("p.muted", words),
  );
  return h("main.sign-in", brand(), panel);
}

/** Resumes this tab's session, or else asks who is there. @param {string} [why] */
async function start(why) {
  leave();
  const app = fill(document.getElementById("app"), h("main.page", loading()));
  const unlessOutage = (error) => {
    if (error.isOutage) throw error;
  };
  try {
    const stored = JSON.parse(sessionStorage.getItem(STORED));
    if (stored) await signIn(stored).catch(unlessOutage);
    if (session.name) return;
    const info = await call("info").catch((error) => {
      if (error.status !== 401) throw error;
    });
    fill(app, signInScreen(Boolean(info), why));
  } catch (error) {
    fill(
      app,
      h(
        "main.page",
        failure(error, () => start(why)),
      ),
    );
  }
}
