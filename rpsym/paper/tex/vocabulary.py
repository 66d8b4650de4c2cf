"""The commands of LaTeX's mathematics that the reader knows, by what they do."""

from rpsym.terms import operators


def _commands(names: str) -> frozenset[str]:
    return frozenset("\\" + name for name in names.split())


def _spellings(table: dict[str, str]) -> dict[str, str]:
    """From each way to type a thing to the one way in which the reader writes it."""
    return {typed: meant for meant, others in table.items() for typed in (meant, *others.split())}


DISPLAYS = frozenset(
    name + star
    for name in (
        *("equation", "align", "gather", "multline", "flalign", "alignat", "xalignat", "eqnarray", "displaymath"),
        *("IEEEeqnarray", "dmath", "empheq", "numcases", "subeqnarray", "xxalignat", "dseries"),
    )
    for star in ("", "*")
)
LETTERS = _commands(
    """alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa varkappa lambda mu nu xi pi varpi
    rho varrho sigma varsigma tau upsilon phi varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi
    Psi Omega varGamma varDelta varTheta varLambda varXi varPi varSigma varUpsilon varPhi varPsi varOmega ell hbar
    imath jmath Re"""
)
WORDS = _commands(
    "log ln lg exp det min max inf sup arg lim liminf limsup dim ker deg Pr "
    "sin cos tan arcsin arccos arctan sinh cosh tanh"
)
FONTS = _spellings(
    {
        r"\mathbf": r"\symbf \mathbfup \symbfup",
        r"\boldsymbol": r"\bm \pmb \mathbold \mathbfit \symbfit",
        r"\mathbb": r"\mathbbm \mathds \Bbb \symbb",
        r"\mathcal": r"\symcal",
        r"\mathrm": r"\mathup \symup \operatorname \operatornamewithlimits",
        r"\mathsf": "",
        r"\mathscr": "",
        r"\mathfrak": "",
        r"\mathtt": "",
        r"\mathit": r"\mathnormal",
    }
)
FONT_SWITCHES = {rf"\{name}": rf"\math{name}" for name in ("bf", "rm", "sf", "tt", "it", "cal")}
ACCENTS = _spellings(
    {
        r"\hat": r"\widehat \Hat",
        r"\tilde": r"\widetilde \Tilde",
        r"\bar": r"\overline \widebar \Bar",
        r"\vec": r"\overrightarrow \Vec",
        r"\check": r"\widecheck \Check",
        r"\dot": r"\Dot",
        r"\ddot": r"\Ddot",
        **dict.fromkeys(_commands("breve acute grave mathring underline"), ""),
    }
)
TEXTS = _commands("text textrm textnormal textup textit textbf textsf texttt textsc emph mbox hbox")
FRACTIONS = _commands("frac dfrac tfrac cfrac nicefrac sfrac")
BINOMIALS = _commands("binom dbinom tbinom")
STACKS = _commands("overset stackrel underset")
BRACES = _commands("underbrace overbrace underbracket overbracket")
# Commands that print their last argument as it is, and how many arguments they take.
WRAPPERS = {
    **dict.fromkeys(_commands("boxed ensuremath smash mathop mathrel mathbin mathord mathinner mathpunct"), 1),
    **dict.fromkeys(_commands("mathopen mathclose mathclap mathllap mathrlap lefteqn shoveleft shoveright"), 1),
    **dict.fromkeys(_commands("cancel bcancel xcancel substack Aboxed alert fbox hl"), 1),
    **dict.fromkeys(_commands("smashoperator cramped vcenter mathmbox mathmakebox makebox clap rlap llap"), 1),
    **dict.fromkeys(_commands("mathlarger mathsmaller"), 1),
    **dict.fromkeys(_commands("textcolor mathcolor colorbox cancelto scalebox raisebox"), 2),
    r"\resizebox": 3,
}
# Commands that print nothing of the formula, and how many arguments they take.
SILENT = {
    **dict.fromkeys(_commands("label tag color phantom hphantom vphantom hspace vspace mspace noalign"), 1),
    **dict.fromkeys(_commands("pushQED footnote index intertext shortintertext marginpar"), 1),
    **dict.fromkeys(_commands(", ; : ! > / thinspace medspace thickspace negthinspace enspace space relax par"), 0),
    **dict.fromkeys(_commands("displaystyle textstyle scriptstyle scriptscriptstyle limits nolimits protect"), 0),
    **dict.fromkeys(_commands("nonumber notag qedhere qed allowbreak displaybreak nobreak xspace pause strut"), 0),
    **dict.fromkeys(_commands("mathstrut MoveEqLeft IEEEnonumber IEEEyesnumber numberthis hline footnotemark"), 0),
    **dict.fromkeys(_commands("tiny scriptsize footnotesize small normalsize large Large normalfont"), 0),
    **dict.fromkeys(_commands("begingroup endgroup bgroup egroup blacksquare square Box checkmark delimsize"), 0),
    **dict.fromkeys(_commands("onslide uncover visible adjustlimits centering noindent linebreak nolinebreak"), 0),
    **dict.fromkeys(_commands("allowdisplaybreaks unskip ignorespaces medskip smallskip bigskip nopagebreak"), 0),
    **dict.fromkeys(_commands("negmedspace negthickspace LARGE huge Huge unboldmath leavevmode null selectfont"), 0),
    **dict.fromkeys(_commands("stepcounter refstepcounter footnotetext"), 1),
    **dict.fromkeys(_commands("setlength addtolength settoheight settowidth setcounter addtocounter rule"), 2),
    r"\fontsize": 2,
    **dict.fromkeys(_commands("popQED m@th enskip hfil nonscript normalcolor phantomsection"), 0),
    "~": 0,
    " ": 0,
}
# Commands of slides that may be followed by the overlays on which they act, as in \alert<2->{x}.
OVERLAID = _commands("onslide uncover visible invisible only alt temporal action alert color textcolor textbf emph")
KERNS = _commands("mkern kern mskip hskip")
REFERENCES = _commands("ref eqref cref Cref autoref Autoref labelcref vref nameref pageref cite citep citet")
# Sizes of delimiters, and the side of the brackets that they imply.
SIZES = {
    **{rf"\{size}{end}": end for size in ("big", "Big", "bigg", "Bigg") for end in ("", "l", "r", "m")},
    **{r"\left": "l", r"\mleft": "l", r"\right": "r", r"\mright": "r", r"\middle": "m"},
}
SIDED_BARS = {r"\lvert": ("|", "l"), r"\rvert": ("|", "r"), r"\lVert": (r"\|", "l"), r"\rVert": (r"\|", "r")}
BRACKETS = {"(": ")", "[": "]", r"\{": r"\}", r"\langle": r"\rangle", r"\lfloor": r"\rfloor", r"\lceil": r"\rceil"}
# Products with a sign of their own. They bind more tightly than +.
PRODUCTS = _commands("otimes odot circ oslash")
BARS = ("|", r"\|")
SIGNS = _spellings(
    {
        **dict.fromkeys((*"+-(),;.:!", *_commands("rangle langle top star prime circ partial sum perp")), ""),
        **dict.fromkeys(_commands("forall exists mid infty bullet sharp prod lfloor rfloor lceil rceil"), ""),
        **dict.fromkeys((*PRODUCTS, *_commands("pm mp wedge vee cup cap setminus oplus bmod bigcup bigcap")), ""),
        r"\int": r"\iint \iiint \intop",
        r"\emptyset": r"\varnothing",
        r"\perp": r"\bot",
        r"\wedge": r"\land",
        r"\vee": r"\lor",
        r"\setminus": r"\smallsetminus",
        r"\because": r"\triangleright \rhd",
        "[": r"\lbrack",
        "]": r"\rbrack",
        r"\{": r"\lbrace",
        r"\}": r"\rbrace",
        "|": r"\vert",
        r"\|": r"\Vert \parallel",
        "*": r"\ast",
        "/": r"\slash \div",
        ":": r"\colon \vcentcolon \ordinarycolon",
        r"\nabla": r"\triangledown \bigtriangledown",
        r"\top": r"\intercal",
        r"\dagger": r"\dag \textdagger",
        r"\cdot": r"\cdotp \centerdot \textperiodcentered",
        r"\times": r"\texttimes",
        r"\dots": r"\ldots \cdots \dotsc \dotsb \dotsm \vdots \ddots \hdots \textellipsis",
    }
)
GAPS = _spellings({"&": "", r"\quad": r"\qquad \hfill", "\\\\": r"\cr \newline"})
CLAIMS = _spellings(
    {
        "=": r"\xlongequal",
        "<": r"\lt",
        ">": r"\gt",
        r"\le": r"\leq \leqslant \leqq",
        r"\ge": r"\geq \geqslant \geqq",
        r"\ne": r"\neq",
        r"\preceq": r"\preccurlyeq",
        r"\succeq": r"\succcurlyeq",
        r"\prec": "",
        r"\succ": "",
        r"\equiv": "",
    }
)
DEFINING = _spellings({":=": r"\coloneqq \coloneq \colonequals \triangleq \doteq \defeq \eqdef", "=:": r"\eqqcolon"})
ARROWS = _spellings(
    {
        r"\implies": r"\Rightarrow \Longrightarrow",
        r"\iff": r"\Leftrightarrow \Longleftrightarrow",
        r"\impliedby": r"\Leftarrow \Longleftarrow",
        r"\therefore": r"\leadsto \rightsquigarrow",
    }
)
RELATIONS = {
    **CLAIMS,
    **DEFINING,
    **ARROWS,
    **_spellings({r"\to": r"\rightarrow \longrightarrow \xrightarrow \searrow \nearrow"}),
    **_spellings({r"\gets": r"\leftarrow \longleftarrow"}),
    **{name: name for name in _commands("approx sim simeq cong propto asymp lesssim gtrsim ll gg in ni notin mapsto")},
    **{name: name for name in _commands("subset subseteq supset supseteq approxeq lessapprox gtrapprox nleq ngeq")},
    **{name: name for name in _commands("nless ngtr lneq gneq nsim ncong nprec nsucc npreceq nsucceq lessgtr gtrless")},
}
# A command takes its arguments before they are expanded: \hat\a covers all that \a stands for.
ARGUMENTS = {
    **dict.fromkeys((*FONTS, *ACCENTS, *TEXTS, *BRACES, *REFERENCES, r"\sqrt"), 1),
    **dict.fromkeys((*FRACTIONS, *STACKS, *BINOMIALS), 2),
    r"\mathchoice": 4,
    **{name: count for name, count in (WRAPPERS | SILENT).items() if count},
}
# Of those, the ones that may have a star or an optional argument first.
WITH_OPTIONS = (
    _commands("sqrt smash tag color textcolor hspace vspace operatorname cfrac underbracket overbracket")
    | _commands("smashoperator mathmakebox makebox rule")
    | REFERENCES
)
KNOWN = LETTERS | WORDS | {*ARGUMENTS, *SIGNS, *RELATIONS, *SILENT, *SIZES, *SIDED_BARS, *GAPS}

# An operator is known by the word that it prints, in any case.
OPERATORS = _spellings(
    {
        **{each.words[0]: " ".join(each.words[1:]) for each in operators.OPERATORS.values() if each.words},
        "vec": "",
        "logdet": "",
        "var": "",
        "cov": "",
        "min": "inf",
        "max": "sup",
        "argmin": "",
        "argmax": "",
        "lim": "liminf limsup",
        **dict.fromkeys(("sin", "cos", "tan", "arcsin", "arccos", "arctan", "sinh", "cosh", "tanh"), ""),
    }
)
EXPECTATIONS = ("E", *(rf"\math{font}{{E}}" for font in ("bb", "rm", "bf", "sf")), r"\boldsymbol{E}", r"\mathrm{IE}")
VARIANCES = (r"\mathbb{V}", r"\mathrm{V}")
PROBABILITIES = (r"\mathbb{P}", r"\mathrm{Pr}", r"\mathrm{Prob}", r"\mathrm{P}", r"\mathsf{P}")
IDENTITIES = ("I", *(rf"\{font}{{I}}" for font in ("mathbf", "boldsymbol", "mathrm", "mathbb", "mathsf", "vec")))
IDENTITIES += (r"\mathrm{Id}",)
VARIABLES = tuple("UVWXYZ")  # the usual letters for what is random
