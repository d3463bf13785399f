"""Typeset mathematics, for any QPainter.

    typeset(1.5e-6, theme, TICK).paint_in(painter, area)           # 1.5×10⁻⁶
    typeset(show(value, 5), theme).paint(painter, x, baseline)     # with a choice of digits
    typeset(problem.tree, theme)                                   # a formula
    typeset(row(prose("slope "), letter(snapshot.symbols.point[1]).of("model")), theme)

Terms are built with engine/formulas/terms.py, and from trees by `written` in display.py.
`wrapped` breaks one into lines, and `MathsLabel` is a widget that shows one.
"""
