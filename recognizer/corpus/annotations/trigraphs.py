"""Praat's way of typing any symbol in ASCII: a backslash and two characters."""

import re

# Each item is the two characters, and then the symbol that Praat shows for them.
_LETTERS = """
A"Ä A'Á A;Ą A^Â A`À AeÆ AoÅ A~Ã C'Ć C,Ç C<Č D-Đ D<Ď E"Ë E'É E;Ę E<Ě E^Ê E`È G<Ǧ I"Ï I'Í I^Î I`Ì
L/Ł N'Ń N<Ň N~Ñ O"Ö O'Ó O/Ø O:Ő O^Ô O`Ò O~Õ R<Ř S'Ś S<Š T<Ť ThÞ U"Ü U'Ú U:Ű U^Û U`Ù UoŮ Y"Ÿ Y'Ý
Z!Ż Z'Ź Z<Ž FIﬁ FLﬂ
a"ä a'á a;ą a^â a`à aeæ aoå a~ã c'ć c,ç c<č d-đ d<ď e"ë e'é e;ę e<ě e^ê e`è g<ǧ i"ï i'í i^î i`ì
l/ł n'ń n<ň n~ñ o"ö o'ó o/ø o:ő o^ô o`ò o~õ r<ř s'ś s<š t<ť thþ u"ü u'ú u:ű u^û u`ù uoů y"ÿ y'ý
z!ż z'ź z<ž oeœ ssß
"""
_GREEK = """
AlΑ BeΒ GaΓ DeΔ EpΕ ZeΖ EtΗ TeΘ IoΙ KaΚ LaΛ MuΜ NuΝ XiΞ OnΟ PiΠ RoΡ SiΣ TaΤ UpΥ FiΦ CiΧ PsΨ OmΩ
alα beβ gaγ deδ epε zeζ etη teθ ioι kaκ laλ muμ nuν xiξ onο piπ roρ siσ taτ upυ fiφ ciχ psψ omω
t2ϑ o2ϖ s2ς f2ϕ
"""
_HEBREW = """
?+\u05d0 B+\u05d1 G+\u05d2 D+\u05d3 H+\u05d4 V+\u05d5 Z+\u05d6 X+\u05d7 Y+\u05d8 J+\u05d9 K%\u05da
K+\u05db L+\u05dc M%\u05dd M+\u05de N%\u05df N+\u05e0 S+\u05e1 9+\u05e2 P%\u05e3 P+\u05e4 C%\u05e5
C+\u05e6 Q+\u05e7 R+\u05e8 W+\u05e9 T+\u05ea hI\u05b4 cE\u05b5 sE\u05b6 pA\u05b7 qA\u05b8 hO\u05b9
qU\u05bb dq\u05bc vO\ufb4b sU\ufb35
"""
_PHONETIC = """
abɒ asɑ atɐ ayɒ ctɔ e-ɘ efɛ erɜ hsʊ i-ɨ icɪ idɿ irʅ kbɞ mtɯ o-ɵ Oeɶ rhɤ srɚ swə u-ʉ vtʌ ycʏ
b^ɓ bcʙ bfβ ccɕ cfχ d.ɖ d^ɗ dhð f.ɽ ffɸ fhɾ G^ʛ g^ɠ gcɢ gfɣ gsɡ h-ħ h^ɦ hcʜ hjɧ htɥ j-ɟ j^ʄ jcʝ
l-ɬ l.ɭ lcʟ lzɮ l~ɫ mjɱ mlɰ n.ɳ ncɴ ngŋ njɲ r.ɻ rcʀ riʁ rlɺ rtɹ s.ʂ shʃ t.ʈ tSʧ tfθ tsʦ vsʋ wtʍ
ytʎ z.ʐ zcʑ zhʒ 9-ʢ 9eʕ ?-ʡ ?gʔ O.ʘ |-ǂ |1ǀ |2ǁ
'1ˈ '2ˌ .fˑ :fː apʼ hr˞ _u‿ [f[ ]f] |f| ^9ˁ ^?ˀ ^Gᶭ ^Hʱ ^Mᵚ ^Nᵑ ^Yᶣ ^fᶠ ^gˠ ^hʰ ^jʲ ^lˡ ^mᵐ ^nⁿ
^sˢ ^wʷ ^xˣ ^yʸ
`^\u0300 '^\u0301 ^^\u0302 ~^\u0303 -^\u0304 N^\u0306 :^\u0308 0^\u030a v^\u030c T(\u0318 T)\u0319
cn\u031a cv\u031c T^\u031d Tv\u031e +v\u031f -v\u0320 :v\u0324 0v\u0325 |v\u0329 Nv\u032a nv\u032f
~v\u0330 ~<\u0334 3v\u0339 Uv\u033a Dv\u033b x^\u033d li\u0361
"""
_SIGNS = """
bs\\ un_ 'a' !d¡ ?d¿ "l“ "r” <<« >>» --– -h\xad ..⋯ .c· bu• SS§ ||¶ co© re® tm™ TM™ a_ª o_º dg°
'p′ "p″ Lp£ Y=¥ c/¢ cu¤ eu€ fdƒ cl♣ di♦ he♥ sp♠ f5❀ pf☞ ->→ <-← <>↔ ^|↑ _|↓ =>⇒ <=⇐ eq⇔ ^#⇑ _#⇓
+-± -m− xx× :-÷ /d∕ <_≤ >_≥ =/≠ =3≡ =~≅ ~~≈ .3∴ At∀ Er∃ O|∅ Tt⊥ Vr√ an∧ or∨ no¬ c=⊂ e=∈ ni∩ uu∪
dd∂ in∫ su∑ o+⊕ ox⊗ oc∝ oo∞
"""
_SYMBOLS = {
    item[:2]: item[2:] for item in (_LETTERS + _GREEK + _HEBREW + _PHONETIC + _SIGNS).split()
}
_SYMBOLS |= {f"{sign} ": sign for sign in "%#^_$"}  # which by themselves set a style
_TRIGRAPH = re.compile(rf"\\({'|'.join(map(re.escape, _SYMBOLS))})")


def from_trigraphs(text: str) -> str:
    return _TRIGRAPH.sub(lambda match: _SYMBOLS[match[1]], text)


def escaped(text: str) -> str:
    """`text` so that no backslash in it starts a trigraph."""
    return _TRIGRAPH.sub(r"\\bs\1", text)
