"""The libraries that only the server extra brings.

The factor extra decodes pictures at their full size without them. OpenCV would clash with any
other build of it in a user's environment, and the wheels of pillow-heif are GPL.
"""

from importlib.util import find_spec

__all__ = ["HAS_HEIF", "HAS_OPENCV", "cv2"]

try:
    import cv2

    # OpenCV would write a line to stderr for each damaged or unusual file.
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_FATAL)
    HAS_OPENCV = True
except (ImportError, AttributeError):  # A user's own OpenCV may be too old for that call.
    cv2, HAS_OPENCV = None, False  # type: ignore[assignment]

HAS_HEIF = find_spec("pillow_heif") is not None
if HAS_HEIF:
    from pillow_heif import register_heif_opener

    register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
