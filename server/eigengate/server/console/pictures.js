// Getting pictures from the user: dropped, chosen, or taken with a webcam.

import { button, h, problem, put } from "./ui.js";

/** Hands `receive` a list of files each time. The camera goes off when `signal` aborts. */
export function picker(prompt, receive, signal, { multiple = false } = {}) {
  const camera = h(".stack");
  let tracks = [];
  const give = (files) => files.length && receive([...files].slice(0, multiple ? undefined : 1));
  const input = h("input", {
    type: "file",
    hidden: true,
    multiple,
    onchange() {
      give(input.files);
      input.value = "";
    },
  });

  function stop() {
    for (const track of tracks) track.stop();
    put(camera);
  }

  async function start() {
    stop();
    const video = h("video", { autoplay: true, playsinline: true, "aria-label": "Webcam" });
    try {
      video.srcObject = await navigator.mediaDevices.getUserMedia({ video: { width: 1280 } });
    } catch {
      const message =
        "No webcam is available. Allow it in the browser, which needs HTTPS or localhost, or choose a file";
      return put(camera, problem({ message }));
    }
    tracks = video.srcObject.getTracks();
    if (signal.aborted) return stop();
    const take = button(
      "Take picture",
      () => {
        const canvas = h("canvas", { width: video.videoWidth, height: video.videoHeight });
        canvas.getContext("2d").drawImage(video, 0, 0);
        canvas.toBlob((blob) => give([new File([blob], "webcam.jpg")]), "image/jpeg", 0.92);
      },
      "primary",
    );
    take.disabled = true;
    video.onplaying = () => {
      take.disabled = false;
      take.focus();
    };
    put(camera, video, h(".row", {}, take, button("Turn off", stop)));
  }

  signal.addEventListener("abort", stop);
  const zone = h(
    ".drop",
    {
      ondragover(event) {
        event.preventDefault();
        zone.classList.add("over");
      },
      ondragleave: () => zone.classList.remove("over"),
      ondrop(event) {
        event.preventDefault();
        zone.classList.remove("over");
        give(event.dataTransfer.files);
      },
    },
    h("span.soft", {}, prompt),
    h(
      ".row",
      {},
      button(multiple ? "Choose pictures" : "Choose a picture", () => input.click()),
      button("Use webcam", start),
    ),
    input,
    camera,
  );
  return zone;
}

/** The file as an image that has loaded, or null if this browser cannot show its format. */
export async function preview(file, signal) {
  const image = h("img.photo", { alt: file.name, src: URL.createObjectURL(file) });
  signal.addEventListener("abort", () => URL.revokeObjectURL(image.src));
  return image.decode().then(
    () => image,
    () => null,
  );
}
