// Getting pictures from the user: dropped, chosen, or taken with a webcam.

import { button, problem } from "./actions.js";
import { base64, call, png } from "./api.js";
import { h, put } from "./ui.js";

/** What a video shows now, as a JPEG. */
export function snapshot(video) {
  const canvas = h("canvas", { width: video.videoWidth, height: video.videoHeight });
  canvas.getContext("2d").drawImage(video, 0, 0);
  return new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.92));
}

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
      () => snapshot(video).then((blob) => void give([new File([blob], "webcam.jpg")])),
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

/**
 * Any picture that the server can read, as a loaded `image` with the `width` and `height` to which
 * the server's boxes refer. The server converts what this browser cannot show.
 */
export async function preview(file, signal) {
  const image = h("img.photo", { alt: file.name, src: URL.createObjectURL(file) });
  signal.addEventListener("abort", () => URL.revokeObjectURL(image.src));
  try {
    await image.decode();
    return { image, width: image.naturalWidth, height: image.naturalHeight };
  } catch {
    URL.revokeObjectURL(image.src);
    const converted = await call("Compression/Convert", { image: await base64(file) }, { signal });
    image.src = png(converted.image);
    return { ...converted, image };
  }
}
