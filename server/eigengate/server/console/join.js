// The page behind an invitation's link. Its token is in the fragment, which no server sees.

import { button, confirm, problem } from "./actions.js";
import { base64, call, words } from "./api.js";
import { snapshot } from "./pictures.js";
import { card, count, h, put, soft } from "./ui.js";

const POSES = [
  "Look straight at the camera.",
  "Turn your head a little to the left.",
  "Turn your head a little to the right.",
];
const ADVICE = {
  "no face": "Too little of your face showed. Take off anything that covers it.",
  "several faces": "Someone else was in the picture.",
  "too small": "Your face was too small. Come a little closer.",
  "too blurred": "The picture was blurred. Hold the phone still.",
  "too dark": "The picture was too dark. Face a window or a lamp.",
  "not live":
    "The picture did not pass as live. Hold the phone at arm's length, in even light, with your face inside the oval.",
};
const main = document.querySelector("main");
const ask = (rpc, request) => call(`Invitation/${rpc}`, request, { key: location.hash.slice(1) });
const show = (title, ...content) => put(main, card("", h("h1", {}, title), content)).focus();

function consent(text) {
  async function decline() {
    await ask("DeclineInvitation");
    show("You have declined", h("p", {}, "No picture was taken. You can close this page."));
  }
  const loss = "This link then stops working. You can ask for a new one later.";
  show(
    "Enrol your face",
    h("p.consent", {}, text),
    soft("If you accept, you take three pictures. Nothing is kept until you send them."),
    h(
      ".row",
      {},
      button("I accept", camera, "primary"),
      button("Decline", () => confirm("Decline?", loss, decline, "Yes, decline")),
    ),
  );
}

async function camera() {
  const video = h("video", { autoplay: true, playsinline: true, "aria-label": "Camera" });
  try {
    const wanted = { facingMode: "user", width: 1280 };
    video.srcObject = await navigator.mediaDevices.getUserMedia({ video: wanted });
  } catch {
    throw new Error("The camera is not available. Allow it in the browser, and try again");
  }
  const [pictures, advice, step] = [POSES.map(() => null), [], h(".stack")];

  function end(title, text) {
    for (const track of video.srcObject.getTracks()) track.stop();
    show(title, h("p", {}, text));
  }

  async function send() {
    const { rejected, attemptsLeft } = await ask("AcceptInvitation", { images: pictures });
    if (!rejected.length)
      return end("Thank you", "Your pictures were sent. They open doors once they are approved.");
    if (!attemptsLeft)
      return end("That did not work", "No picture was kept. Ask for a new link, or for help.");
    for (const { index, reason } of rejected) {
      const why = ADVICE[words(reason, "REJECTION_REASON")] ?? "The picture could not be used.";
      pictures[index] = null;
      advice[index] = `${why} You have ${count(attemptsLeft, "more try", "more tries")}.`;
    }
    next();
  }

  function next() {
    const at = pictures.indexOf(null);
    async function take() {
      pictures[at] = await base64(await snapshot(video));
      next();
    }
    const control = button(
      at < 0 ? "Send my pictures" : "Take picture",
      at < 0 ? send : take,
      "primary",
    );
    const prompt = at < 0 ? "That is all." : `Picture ${at + 1} of ${POSES.length}. ${POSES[at]}`;
    put(
      step,
      advice[at] && problem({ message: advice[at] }),
      h("p", { role: "status" }, prompt),
      control,
    );
    control.focus();
  }

  video.addEventListener("playing", next, { once: true });
  show(
    "Take your pictures",
    soft("Hold the phone at arm's length, with your face inside the oval."),
    h(".viewfinder", {}, video, h(".oval")),
    step,
  );
}

function open() {
  ask("OpenInvitation").then(
    ({ consentText }) => consent(consentText),
    (error) => show("Enrol your face", problem(error, error.reason !== "BAD_LINK" && open)),
  );
}

addEventListener("hashchange", () => location.reload());
open();
