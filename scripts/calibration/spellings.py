"""What to type for the labels of the corpora. The Arabic spellings are model-written."""

from distillation import sources

DIGITS = [f"{digit}={word}" for digit, word in enumerate(sources.DIGITS.split())]
COMMANDS = ["down", "go", "left", "no", "right", "stop", "up", "yes"]
# With their vowels, and without a final ta marbuta, which espeak-ng would sound as a t.
ARABIC = [
    "backward=خَلْف",
    "cancel=إِلْغَاء",
    "close=إِغْلَاق",
    "digit=رَقَم",
    "direction=اِتِّجَاه",
    "disable=تَعْطِيل",
    "down=أَسْفَل",
    "eight=ثَمَانِيَ",
    "enable=تَفْعِيل",
    "enter=إِدْخَال",
    "five=خَمْسَ",
    "forward=أَمَام",
    "four=أَرْبَعَ",
    "left=يَسَار",
    "move=تَحْرِيك",
    "next=اَلتَّالِي",
    "nine=تِسْعَ",
    "no=لَا",
    "ok=مُوَافِق",
    "one=وَاحِد",
    "open=فَتْح",
    "options=خِيَارَات",
    "previous=اَلسَّابِق",
    "receive=اِسْتِقْبَال",
    "record=تَسْجِيل",
    "right=يَمِين",
    "rotate=تَدْوِير",
    "send=إِرْسَال",
    "seven=سَبْعَ",
    "six=سِتَّ",
    "start=اِبْدَأ",
    "stop=تَوَقَّف",
    "three=ثَلَاثَ",
    "two=اِثْنَان",
    "undo=تَرَاجُع",
    "up=أَعْلَى",
    "yes=نَعَم",
    "zero=صِفْر",
    "zoom in=تَكْبِير",
    "zoom out=تَصْغِير",
]
