"""The reasons for a model's predictions. They use nothing else of it, so they serve every learner and ensemble."""
