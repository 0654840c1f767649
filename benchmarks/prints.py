"""Simulated prints: a picture on a sheet that a hand turns before a camera. And a solid head."""

import cv2
import numpy as np

TRICKS = ("flat", "bent", "blurred", "flickering", "fingers", "palm", "swapped", "dim", "carried")


def _sheet(picture, background, width, yaw, pitch, bend):
    """The picture as a pinhole camera sees it, on a cylinder that spans `bend` radians."""
    height = width * picture.shape[0] / picture.shape[1]
    down, across = (np.arange(n, dtype=np.float32) - n / 2 for n in background.shape[:2])
    rotation = cv2.Rodrigues(np.array([pitch, yaw, 0.3 * pitch]))[0].astype(np.float32)
    rays = np.dstack([*np.meshgrid(across, down), np.full(background.shape[:2], 900, np.float32)])
    rays, eye = rays @ rotation, -900 * rotation[2]
    curvature, depth = bend / width, 0
    for _ in range(6):  # Where each ray meets the sheet.
        point = eye + rays * ((depth - eye[2]) / rays[..., 2])[..., None]
        depth = curvature * np.minimum(point[..., 0] ** 2, width**2) / 2
    where = (point[..., :2] / (width, height) + 0.5) * picture.shape[1::-1]
    frame, outside = background.copy(), cv2.BORDER_TRANSPARENT
    return cv2.remap(picture, where.astype(np.float32), None, cv2.INTER_LINEAR, frame, outside)


def held(pictures, trick, background, rng, seconds=4, rate=10):
    """Yields RGB frames of the first picture. `swapped` changes between it and the second."""
    pictures = [cv2.GaussianBlur(22 + 0.68 * x.astype(np.float32), (0, 0), 0.5) for x in pictures]
    background, side = background.astype(np.float32), min(background.shape[:2])
    reach, pace, phase = rng.uniform((0.25, 1.5, 0), (0.6, 3, 6))
    bend = 0 if trick == "flat" else rng.choice([-1, 1]) * rng.uniform(0.5, 1.5)
    bend *= trick == "bent" or rng.random() < 0.5
    width = side * rng.uniform(0.45, 0.95)
    for t in np.arange(0, seconds, 1 / rate):
        picture = pictures[int(t / 0.7) % 2 if trick == "swapped" else 0]
        turns = reach * np.sin(pace * t + phase), 0.4 * reach * np.sin(1.3 * t)
        flexed = bend * (1 + 0.3 * np.sin(2 * t))
        nearness = 1 / max(1, 4 - 1.2 * t) if trick == "carried" else min(1, 0.75 + 0.2 * t)
        frame = _sheet(picture, background, width * nearness, *turns, flexed)
        if trick == "blurred" and rng.random() < 0.6:
            length = rng.integers(3, 14)
            frame = cv2.blur(frame, (length, 1) if rng.random() < 0.7 else (1, length))
        if trick == "flickering":
            rows = np.arange(len(frame), dtype=np.float32)[:, None, None]
            bands = 1 + 0.3 * np.sin(rows / (10 + 40 * reach) + 11 * t)
            frame = frame * (bands * rng.uniform(0.6, 1.3)).astype(np.float32)
        x = frame.shape[1] / 2 + width * (t * pace / 5 % 1 - 0.5) * 0.8
        if trick == "palm":
            centre = int(x), int(len(frame) / 2 + 0.15 * width * np.sin(phase + t))
            axes = int(0.09 * width), int(0.15 * width)
            cv2.ellipse(frame, centre, axes, 20, 0, 360, (190, 140, 115), -1)
        if trick == "fingers":
            for finger in range(3):
                centre = int(x + 0.06 * width * finger), int(len(frame) / 2 + 0.2 * width)
                axes = int(0.028 * width), int((0.22 + 0.02 * finger) * width)
                cv2.ellipse(frame, centre, axes, 0, 0, 360, (200 - 9 * finger, 150, 125), -1)
        light, grain = (0.4, 5) if trick == "dim" else (1, 2)
        yield grainy(light * frame, grain, rng)


def grainy(frame, sigma, rng):
    noise = sigma * rng.standard_normal((*frame.shape[:2], 1), np.float32)
    return (frame + noise).clip(0, 255).astype(np.uint8)


def turning(picture, landmarks, yaws):
    """Yields a frontal picture as if its head were solid, and turned by each of those degrees."""
    eye, nose = np.linalg.norm(landmarks[1] - landmarks[0]), landmarks[2]
    y, x = np.mgrid[: picture.shape[0], : picture.shape[1]].astype(np.float32)
    u, v = (x - nose[0]) / eye, (y - nose[1]) / eye
    skull = 1.2 * np.sqrt(np.maximum(1 - (u / 1.3) ** 2 - ((v + 0.3) / 2) ** 2, 0))
    depth = eye * (skull + 0.35 * np.exp(-((u / 0.2) ** 2) - ((v + 0.1) / 0.35) ** 2))
    for yaw in np.radians(yaws):
        moved = np.maximum.accumulate(x + depth * np.sin(yaw), axis=1)
        source = np.array([np.interp(x[0], row, x[0]) for row in moved], np.float32)
        yield cv2.remap(picture, source, y, cv2.INTER_LINEAR)
