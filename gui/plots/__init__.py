"""The plots. Each draws a snapshot and reports what the mouse asks for."""
