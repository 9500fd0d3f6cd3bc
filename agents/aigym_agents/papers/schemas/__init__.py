"""The simulations of Van de Maele, Verbelen, George and Pezzulo (2026)."""
