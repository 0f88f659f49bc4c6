"""Stands in for sounddevice."""

from types import SimpleNamespace


class PortAudio:
    """Each opening plays the next of `sessions`, as 16-bit PCM; None fails. It cannot restart."""

    class PortAudioError(Exception):
        pass

    def __init__(self, *sessions, channels=1):
        self.names = ["HDMI", "USB Mic: Audio (hw:1,0)", "USB Camera: Audio (hw:2,0)"]
        self.default, self.sessions = SimpleNamespace(device=(1, 0)), list(sessions)
        self.channels, self.opened, self.closed = channels, [], []

    def query_devices(self, number=None):
        devices = [
            {
                "name": name,
                "max_input_channels": self.channels * ("USB" in name),
                "default_samplerate": 48e3,
            }
            for name in self.names
        ]
        return devices if number is None else devices[number]

    def check_input_settings(self, device, channels, _, samplerate):
        if "Camera" in self.names[device] or channels != self.channels:
            raise self.PortAudioError("Invalid sample rate or number of channels")

    def RawInputStream(self, samplerate, blocksize, device, channels, callback, **_):
        if (data := self.sessions.pop(0)) is None or channels != self.channels:
            raise self.PortAudioError("Device unavailable")
        self.opened.append((device, samplerate))

        def play():
            for at in range(0, len(data), size := 2 * channels * blocksize):
                status = SimpleNamespace(input_overflow=False)
                callback(data[at : at + size], blocksize, None, status)

        return SimpleNamespace(start=play, stop=list, close=lambda: self.closed.append(device))
