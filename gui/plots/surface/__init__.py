"""The loss as a surface, drawn with numpy so that it needs no graphics driver."""
