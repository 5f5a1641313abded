"""What every part shares: errors, limits, namespaces, times, settings, results and cleaning."""
