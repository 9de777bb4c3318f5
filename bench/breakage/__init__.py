"""Changes signatures at random, and scores Sightline's answers against a real compiler's."""
