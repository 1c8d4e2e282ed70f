"""What is known of the samples: labels, terms, contrasts, and what can be estimated."""
