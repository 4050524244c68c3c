"""What to bet: fair prices, the guards, and the rules that make an edge."""
