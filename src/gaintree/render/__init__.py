"""Trees and their explanations as text, pictures and pages."""
