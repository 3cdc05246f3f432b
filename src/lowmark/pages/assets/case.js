// Shared by every page that shows a case. Text only ever enters the page as a text node.
"use strict";

const byId = (id) => document.getElementById(id);
const pageData = () => JSON.parse(byId("data").textContent);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

function button(className, onClick, ...children) {
  const made = element("button", className, ...children);
  made.type = "button";
  made.addEventListener("click", onClick);
  return made;
}

const tag = (text, tone = text) => text && element("span", `tag ${tone}`, text);
const shortNumber = (value) => (typeof value === "number" ? String(Number(value.toFixed(3))) : value);

// Calls this page's own server, with the token of the link that opened it.
async function call(path, body) {
  const token = new URLSearchParams(location.search).get("token");
  let response;
  try {
    response = await fetch(path, {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-Token": token },
      body: JSON.stringify(body),
    });
  } catch {
    throw new Error("The server does not answer. Start it again, and open the new link.");
  }
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

// Offsets count code points, as Python's do, and not UTF-16 units.
function markedText(text, spans) {
  const box = element("div", "text");
  const points = Array.from(text);
  const ends = spans.flatMap((span) => [span.start, span.end]).map((end) => Math.min(end, points.length));
  const cuts = [...new Set([0, points.length, ...ends])].sort((a, b) => a - b);
  cuts.slice(1).forEach((end, index) => {
    const piece = points.slice(cuts[index], end).join("");
    const over = spans.filter((span) => span.start <= cuts[index] && end <= span.end);
    if (!over.length) return box.append(piece);
    const worst = ["critical", "doubt", "major", "minor"].find((level) => over.some((span) => span.finding.severity === level));
    const mark = element("mark", worst, piece);
    mark.title = over.map((span) => span.finding.message).join("\n");
    mark.findings = over.map((span) => span.finding);
    box.append(mark);
  });
  box.tabIndex = 0;
  return box;
}

function textsView(texts, findings = []) {
  const spans = findings.flatMap((finding) => finding.evidence.map((span) => ({ ...span, finding })));
  // A few words beside the texts, such as the exam, need no column of their own.
  const isAside = ([name, text, ...images]) =>
    !["input", "reference", "baseline", "output", "contexts", "messages"].includes(name) && !images.length && text.length < 80 && !spans.some((span) => span.field === name);
  const asides = texts.filter(isAside).map(([name, text]) => element("span", "", element("span", "faint", `${name}: `), text));
  const cards = texts.filter((each) => !isAside(each)).map(([name, text, ...images]) =>
    element("section", "card", element("h3", "", name), markedText(text, spans.filter((span) => span.field === name)),
      ...images.map((src) => Object.assign(element("img", "shown"), { src, alt: `An image of the ${name}` }))),
  );
  return element("div", "", asides.length > 0 && element("div", "row spaced", ...asides), element("div", "grid", ...cards));
}

function verdictView(item) {
  const mark = (name, verdict, score) =>
    verdict && element("span", "", element("span", "faint", name), " ", tag(verdict), " ", score == null ? "" : score.toFixed(1));
  const vetoed = item.flags.includes("vetoed");
  return element(
    "div", "row spaced",
    mark("verdict", item.verdict, item.overall),
    mark("model/verdict", item.modelVerdict, item.modelOverall),
    vetoed && tag("vetoed", "FAIL"),
    !vetoed && !item.verdict && !item.modelVerdict && (item.unknown ? tag("unknown", "UNKNOWN") : tag("no veto", "PASS")),
    !vetoed && item.unknown && element("span", "faint", item.unknown),
    ...item.about.map(([name, value]) => element("span", "faint small", `${name}: ${value}`)),
  );
}

function caseView(item) {
  const texts = textsView(item.texts, item.scores.flatMap((score) => score.findings ?? []));
  const light = (finding) => {
    const lit = [...texts.querySelectorAll("mark")].filter((mark) => mark.classList.toggle("lit", mark.findings.includes(finding)));
    lit.forEach((mark) => mark.scrollIntoView({ block: "nearest" }));
  };
  const findingView = (finding) =>
    element("li", "", tag(finding.severity), " ", finding.evidence.length ? button("plain", () => light(finding), finding.message) : finding.message);
  const scoreView = (score) =>
    element(
      "section", "card",
      element("b", `toned ${score.name.startsWith("model/") ? "model" : "check"}`, score.name), " ",
      score.unscored ? tag(`unscored: ${score.unscored}`, "UNKNOWN") : element("b", "", shortNumber(score.value)),
      "raw" in score && element("span", "faint", ` calibrated from ${shortNumber(score.raw)}`),
      score.detail && element("p", "faint", score.detail),
      score.people && element("p", "", `People: ${score.people}`),
      score.reasoning && element("div", "reasoning", score.reasoning),
      score.findings && element("ul", "findings", ...score.findings.map(findingView)),
      score.samples && element("details", "small", element("summary", "faint", `${score.samples.length} samples`),
        element("ul", "", ...score.samples.map((line) => element("li", "", line)))),
    );
  return element("div", "", verdictView(item), texts, element("div", "scores", ...item.scores.map(scoreView)));
}
