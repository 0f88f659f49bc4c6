"""The credit that a model owes for its speech network. `recognizer/NOTICE` gives it in full."""

# A file does not say which network it holds, so one text is true of all.
_OPENING = "The speech network was distilled from "
NETWORK = (
    f"{_OPENING}OpenAI's Whisper (Apache-2.0), on Common Voice (Mozilla and contributors; CC0), "
    "LibriSpeech (Panayotov, Chen, Povey and Khudanpur; CC BY 4.0), "
    "speechocean762 (Zhang and others; CC BY 4.0), "
    "ESC-10 (K. Piczak, from Freesound's contributors; CC BY 3.0), speech synthesised by espeak-ng "
    "and, from release 0.3.0 on, music by Tanner Helland (CC BY 4.0). "
    "The licences are at https://www.apache.org/licenses/LICENSE-2.0 and "
    "https://creativecommons.org/licenses/"
)


def with_network(credit: str) -> str:
    """`credit` and then the network's, unless it has that already, in any release's words."""
    if _OPENING in credit:
        return credit
    return f"{credit.rstrip('. ')}. {NETWORK}" if credit else NETWORK
