"""The kinds of picture that can be exported. The command line checks them before Qt loads."""

PICTURE_KINDS = {".png": "PNG image", ".svg": "SVG drawing", ".pdf": "PDF"}
