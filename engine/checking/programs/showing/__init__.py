"""What the window shows of a program that has been judged."""
