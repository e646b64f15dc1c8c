"""From events to facets and findings."""
