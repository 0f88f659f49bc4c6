"""Models as a service: HTTP, a WebSocket for live audio, and Wyoming for Home Assistant."""
