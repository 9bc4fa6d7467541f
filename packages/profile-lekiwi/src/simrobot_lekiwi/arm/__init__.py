"""The arm that the LeKiwi and the SO-101 share: its servo, its measured data, and how those become a model."""
