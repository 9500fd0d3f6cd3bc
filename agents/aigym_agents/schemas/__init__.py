"""Schema-based hierarchical active inference (S-HAI), for the mazes.

After Van de Maele, Verbelen, George and Pezzulo, "Schema-based active inference supports rapid
generalization of experience and frontal cortical coding of abstract structure".
"""
