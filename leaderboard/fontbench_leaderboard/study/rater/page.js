const INPUT_DELAY_MS = 350;  // a click this soon after a screen appears was meant for the previous screen
const REQUEST_TIMEOUT_MS = 15000, RETRY_DELAY_MS = 1000;
const MIN_GLYPH_SIZE = 72, MAX_GLYPH_SIZE = 256, ZOOM_STEP = 1.35;
const getElement = id => document.getElementById(id);
const queryAll = selector => [...document.querySelectorAll(selector)];
const root = document.documentElement, main = document.querySelector("main");
const studyPath = location.pathname.replace(/\/$/, ""), parameters = new URLSearchParams(location.search);
const storageKey = [studyPath, ...new Set(["participant", "PROLIFIC_PID", "workerId"].map(name => parameters.get(name)))].join();
let state, displayedAt, inputTimer;

// What survives a reload: the zoom, the task that was introduced last, and the marks of each step.
const saved = { zoom: 0, introduced: null, marks: {} };
try { Object.assign(saved, JSON.parse(localStorage[storageKey])); } catch { /* absent, or storage is blocked */ }

function save(changes) {
  Object.assign(saved, changes);
  try { localStorage[storageKey] = JSON.stringify(saved); } catch { /* storage is blocked */ }
}

async function sendRequest(action, body) {
  for (;;) {  // every action is idempotent, so retrying is safe
    try {
      const response = await fetch(`${studyPath}/${action}${location.search}`, {
        method: action === "state" ? "GET" : "POST", body: JSON.stringify(body),
        signal: AbortSignal.timeout?.(REQUEST_TIMEOUT_MS),
      });
      if (response.ok) return await response.json();
      if (response.status === 400) return await sendRequest("state");
      if (response.status === 404 && await response.text() === "") return { task: "not-found" };  // not a proxy's 404
    } catch { /* retried below */ }
    getElement("offline").hidden = false;
    await new Promise(resolve => setTimeout(resolve, RETRY_DELAY_MS));
  }
}

async function loadImages(sources = []) {
  const images = sources.map(src => Object.assign(new Image(), { src, alt: "", draggable: false }));
  await Promise.all(images.map(image => image.decode().catch(() => {})));
  return images;
}

function setInputEnabled(isEnabled) {
  clearTimeout(inputTimer);
  for (const element of [main, getElement("undo")]) element.setAttribute("aria-disabled", !isEnabled);
}

function guardClick(handler, { acceptsDoubleClick = false } = {}) {
  return event => {
    if (main.getAttribute("aria-disabled") === "false" && (acceptsDoubleClick || event.detail < 2)) handler();
  };
}

function getMarkedPositions() {
  return queryAll("#options button").flatMap((button, position) => button.getAttribute("aria-pressed") === "true" ? [position] : []);
}

function createOptionButton(image, position) {
  const button = document.createElement("button"), isStyle = state.task === "style";
  button.append(image);
  button.ariaLabel = position + 1;
  button.setAttribute("aria-pressed", !isStyle && (saved.marks[state.step] ?? []).includes(position));
  button.onclick = guardClick(() => {
    button.setAttribute("aria-pressed", button.getAttribute("aria-pressed") !== "true");
    if (isStyle) submitVote();
    else save({ marks: { ...saved.marks, [state.step]: getMarkedPositions() } });
  }, { acceptsDoubleClick: !isStyle });
  return button;
}

// At zoom 0, the largest size at which the whole trial fits the window.
function resizeGlyphs() {
  const trial = getElement("trial"), setSize = size => trial.style.setProperty("--glyph", `${size}px`);
  if (trial.hidden) return;
  let low = MIN_GLYPH_SIZE, high = MAX_GLYPH_SIZE;
  while (low < high) {
    const size = Math.ceil((low + high) / 2);
    setSize(size);
    if (document.body.offsetHeight <= root.clientHeight) low = size; else high = size - 1;
  }
  const size = Math.round(low * ZOOM_STEP ** saved.zoom), maxSize = Math.min(main.clientWidth - 52, 3 * MAX_GLYPH_SIZE);
  setSize(Math.min(size, maxSize));
  getElement("enlarge").disabled = size >= maxSize;
  getElement("shrink").disabled = saved.zoom <= -2;
}

function showScreen() {
  const isWelcome = state.task === "welcome";
  const isIntroduction = state.introduces && (isWelcome || state.introduces !== saved.introduced);
  const screens = isIntroduction ? [`introduce-${state.introduces}`, isWelcome && "welcome"] : [state.task];
  for (const element of queryAll("[data-for]")) element.hidden = !element.dataset.for.split(" ").some(name => screens.includes(name));
  main.dataset.task = state.task;
  getElement("steps").textContent = state.steps;
  getElement("count").textContent = state.options ? `${state.step + 1} / ${state.steps}` : "";
  queryAll("progress")[0].value = (state.step ?? 0) / (state.steps ?? 1);
  getElement("code").textContent = state.code;
  getElement("completion").hidden = !state.code;
  getElement("preview").hidden = !state.isPreview;
  getElement("undo").hidden = !state.step || Boolean(state.isClosed);
  getElement("offline").hidden = true;
  resizeGlyphs();
  main.focus({ preventScroll: true });  // off the last button, so that no key presses it again
  scrollTo(0, 0);
  displayedAt = performance.now();
  setInputEnabled(false);
  inputTimer = setTimeout(setInputEnabled, INPUT_DELAY_MS, true);
}

async function updatePage(action, body) {
  setInputEnabled(false);
  main.setAttribute("aria-busy", true);
  const nextState = await sendRequest(action, body);
  const [content, references, options] = await Promise.all(
    [nextState.content && [nextState.content], nextState.references, nextState.options].map(sources => loadImages(sources)));
  state = nextState;
  if (state.task === "welcome") save({ introduced: null, marks: {} });
  getElement("content").replaceChildren(...content);
  getElement("references").replaceChildren(...references);
  getElement("options").replaceChildren(...options.map(createOptionButton));
  main.setAttribute("aria-busy", false);
  showScreen();
}

function submitVote() {
  const milliseconds = Math.round(performance.now() - displayedAt);
  updatePage("vote", { step: state.step, positions: getMarkedPositions(), milliseconds });
}

getElement("start").onclick = guardClick(() => {
  save({ introduced: state.introduces });
  if (state.task === "welcome") updatePage("start"); else showScreen();
});
getElement("next").onclick = guardClick(submitVote);
getElement("undo").onclick = guardClick(() => {
  if (state.introduces) save({ introduced: null });  // the previous answer is in the other task
  updatePage("undo", { step: state.step - 1 });
});
for (const [id, change] of [["enlarge", 1], ["shrink", -1]]) {
  getElement(id).onclick = () => { save({ zoom: saved.zoom + change }); resizeGlyphs(); };
}
getElement("language").onclick = () => {
  parameters.set("lang", root.lang = root.lang === "zh" ? "en" : "zh");
  history.replaceState(null, "", `?${parameters}`);
  resizeGlyphs();
};
addEventListener("keydown", event => { if (event.repeat && ["Enter", " "].includes(event.key)) event.preventDefault(); });
addEventListener("resize", resizeGlyphs);
history.scrollRestoration = "manual";
root.lang = (parameters.get("lang") ?? navigator.language).startsWith("zh") ? "zh" : "en";
updatePage("state");
