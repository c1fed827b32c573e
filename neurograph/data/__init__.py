"""Users' tables, checked and turned into the arrays that the engine takes."""
