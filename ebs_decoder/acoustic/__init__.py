"""From samples to frame posteriors: parameters, SVMs, the feature hierarchy and the model file."""
