import os

# No windows pop up, and no display is needed. With QT_QPA_PLATFORM=xcb the 3-D tests run too.
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
