"""Feedback-loop detection."""
