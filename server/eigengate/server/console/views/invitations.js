// Enrolment by link, on the operator's side: making a link, and judging what came by it.

import { ask, button, confirm, dialog } from "../actions.js";
import { call, png, words } from "../api.js";
import { live } from "../regions.js";
import { session } from "../session.js";
import { badge, count, field, h, moment, soft } from "../ui.js";
import { nameOf } from "./faces.js";

const ACCEPTED = "INVITATION_STATE_ACCEPTED";

async function latest(request, signal) {
  const reply = await call("Invitation/ListInvitations", { ...request, pageSize: 1 }, { signal });
  return reply.invitations[0] ?? null;
}

function showLink(person, { path, invitation }) {
  const value = new URL(path, location.href).href;
  dialog(`A link for ${nameOf(person)}`, (close) => [
    field("Link", "link", { value, readonly: true }),
    soft(
      `Send it to them alone. It works once, until ${moment(invitation.expireTime)}, and is not shown again. Their phone must reach this address, over HTTPS.`,
    ),
    h(
      ".row",
      {},
      button("Copy", () => navigator.clipboard.writeText(value), "primary"),
      button("Close", close),
    ),
  ]);
}

async function invite(gallery, person, changed) {
  const text = (await latest({ gallery }))?.consentText;
  const submit = ({ consentText }) =>
    call("Invitation/CreateInvitation", { gallery, personId: person.personId, consentText });
  const area = h("textarea", { name: "consentText", rows: 8, required: true }, text);
  const made = await ask(`Invite ${nameOf(person)}`, "Make a link", submit, [
    h("label", {}, "Consent text", area),
    soft(
      "They must accept this before they take pictures. Any earlier link of theirs stops working.",
    ),
  ]);
  if (made) showLink(person, made);
  await changed();
}

async function review(gallery, person, { invitationId, answerTime }, act) {
  const request = { gallery, invitationId };
  const { images } = await call("Invitation/GetInvitation", request);

  async function approve(force) {
    const { enrollment } = await call("Invitation/ApproveInvitation", { ...request, force });
    if (!enrollment.rejected.length) return;
    const other = enrollment.rejected.find(({ resembles }) => resembles)?.resembles;
    const doubt = other
      ? `These pictures look like ${other}, who is already enrolled.`
      : "These pictures do not all look like one person, or like the pictures already here.";
    const risk = `${doubt} Whoever they show will open doors as ${nameOf(person)}.`;
    await confirm("Approve anyway?", risk, () => approve(true), "Approve anyway");
  }

  const reject = () =>
    confirm(
      "Reject these pictures?",
      "They are erased, and the person needs a new link.",
      () => call("Invitation/CancelInvitation", request),
      "Reject",
    );
  const image = (bytes) => h("img", { src: png(bytes), alt: "A picture that awaits approval" });
  return [
    h(".tiles.small", {}, images.map(image)),
    soft(
      `Sent with consent on ${moment(answerTime)}. Anyone who had the link could have sent them, so check that this is ${nameOf(person)}.`,
    ),
    h(
      ".row",
      {},
      button("Approve", () => act(() => approve(false)), "primary"),
      button("Reject", () => act(reject), "danger"),
    ),
  ];
}

/** A person's latest invitation, and what can be done about it. `act` makes a change to them. */
export function invitation(gallery, person, act, signal) {
  const refresh = () => element.refresh();

  function draw(found) {
    if (found?.state === ACCEPTED)
      return review(gallery, person, found, (change) => act(change).then(refresh));
    const state = found && words(found.state, "INVITATION_STATE");
    const request = { gallery, invitationId: found?.invitationId };
    const cancel = () => call("Invitation/CancelInvitation", request).then(refresh);
    return h(
      ".row",
      {},
      state === "open"
        ? [soft(`A link works until ${moment(found.expireTime)}.`), button("Cancel link", cancel)]
        : state && badge(`last invitation: ${state}`, "soft"),
      session.own.livenessModel
        ? button("Invite by link", () => invite(gallery, person, refresh))
        : soft("A link checks liveness, and this server lacks the model for that."),
    );
  }

  const { personId } = person;
  const element = live((signal) => latest({ gallery, personId }, signal), draw, signal);
  return element;
}

/** Those whose pictures await approval. `open` takes a person's id. */
export function awaitingApproval(gallery, open, signal) {
  const request = { gallery, state: ACCEPTED, pageSize: 20 };
  const draw = ({ invitations, nextPageToken }) =>
    invitations.length > 0 &&
    h(
      ".notice.warn.row",
      {},
      `Awaiting approval: ${count(invitations.length, "person", "people")}${nextPageToken && " and more"}`,
      invitations.map(({ personId, displayName }) =>
        button(displayName || personId, () => open(personId)),
      ),
    );
  return live((signal) => call("Invitation/ListInvitations", request, { signal }), draw, signal);
}
