"""What columns are called, in the languages of the usual sources of prices."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple


@cache
def words(name: str) -> tuple[str, ...]:
    """A name without case, accents or punctuation: `<AdjClose*>` is ("adj", "close")."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold().replace("ı", "i").replace("ł", "l")
    spaced = re.sub(r"\b(dly|mth|(?:un|non)(?=adj|bereinigt)|[不未](?=复权))", r"\1 ", spaced)
    spaced = spaced.replace("price or bid/ask average", "prc")  # its label at WRDS
    plain = "".join(c for c in unicodedata.normalize("NFKD", spaced) if not unicodedata.combining(c))
    return tuple(re.findall(r"[^\W_]+|%", plain))


def _vocabulary(text: str) -> frozenset[str]:
    return frozenset("".join(words(name)) for name in text.split())


_ADJUSTED = _vocabulary("""
    adj adjusted adjclose adjustedclose closeadj ajustado ajusté ajustée aggiustata bereinigt bereinigter
    berichtigt berichtigter disesuaikan ajus ajust ajustada aggiustato angepasst angepasster adjustiert
    rettificata rettificato aangepast aangepaste just justerad justeret justert oikaistu skorygowane
    skorygowana düzeltilmiş скорр
    скорректированная скорректированное 調整後終値 調整済み終値 終値調整値 调整后收盘价 调整收盘价 复权收盘价
    前复权收盘价 后复权收盘价 复权 前复权 后复权 經調整收市價 調整後收盤價 還原收盤價
    复权单位净值 수정종가 수정주가
""")
_NEGATIONS = _vocabulary("un non not no without before pre nicht ohne sin não niet ej nie не без 不 未")
_RESTATED = _vocabulary("real deflated inflation cpi seasonally log ln")
# Best first. The adjusted close comes before them all.
_PRICES = (
    _vocabulary("""
        close closing closeprice closingprice schluss schlusskurs clôture fermeture cierre chiusura fechamento
        fecho zamknięcie slot slotkoers slutkurs stängning stängningskurs sluttkurs lukkekurs päätös
        päätöskurssi kapanış závěr záró закрытие закрытия 收盘 收盘价 收盤 收盤價 收市 收市價 終値 종가
        κλείσιμο إغلاق stängn
    """),
    _vocabulary("""
        last lastprice ltp settle settlement ultimo dernier zuletzt letzter ostatnio laatste senaste viimeisin
        şimdi terakhir cuối последняя nav
    """),
    _vocabulary("""
        price prices prc prccd prccm kurs cours prix precio prezzo preço preis cena koers
        pris cotação cotización fiyat
        цена курс 价格 価格 基準価額 가격 单位净值
    """),
    _vocabulary("unadj unadjusted raw"),  # the rank of every price that is said not to be adjusted
    _vocabulary("value obsvalue valor valeur valore wert rate level mid"),
)
_UNADJUSTED_RANK = 4
# Words that tell no series from another.
_FILLERS = _vocabulary("dly mth daily weekly monthly eod px stock share usd eur gbp and for")
_RETURNS = _vocabulary("""
    % return returns ret retx logret logreturn pct percent change chg var variation variazione rendite
    rendement retorno rendimento zmiana изм 涨跌幅
""")
_FIELDS = {
    "open": _vocabulary("""
        open opening openprc adjopen prcod eröffnung eröffnungskurs erster ouverture apertura
        abertura otwarcie
        открытие открытия откр açılış 开盘 开盘价 始値 시가
    """),
    "high": _vocabulary("""
        high askhi adjhigh prchd hoch haut massimo máximo máxima najwyższy макс yüksek 最高 最高价 高値 고가
    """),
    "low": _vocabulary("""
        low bidlo adjlow prcld tief bas minimo mínima najniższy мин düşük 最低 最低价 安値 저가
    """),
    "volume": _vocabulary("""
        volume vol tickvol adjvolume cshtrd volumen wolumen объем hacim 成交量 出来高 거래량
    """),
    # The vendor's own rule is to divide the price by these.
    "divisor": _vocabulary("cfacpr cumfacpr cum ajex ajexdi ajexm"),
    "factor": _vocabulary("factor faktor fac facpr facprc split splits coefficient adjustment 复权因子"),
}
_ABOUT_FACTORS = _vocabulary("pr ratio cumulative to adjust")
_EVENTS = _vocabulary("split splits dividend dividends")
_OTHERS = _RETURNS.union(*_FIELDS.values(), _EVENTS) | _vocabulary("""
    turnover prev previous time date closetime opentime timestamp cap shares trades count state spread
    interest unnamed umsatz flg flag cusip permco
""")
_KNOWN = _ADJUSTED.union(*_PRICES, _FILLERS)
_PARTS_OF_TIME = {
    "year": _vocabulary("year yr yyyy jahr année an año ano anno jaar rok år yıl год 年 年份 년 연도"),
    "quarter": _vocabulary("quarter qtr q quartal trimestre kwartaal квартал 季度"),
    "month": _vocabulary(
        "month mon mo mm period monat mois mes mese maand miesiąc månad ay месяц 月 月份 월"
    ),
    "day": _vocabulary("day dd tag jour día giorno dag dzień gün день 日 일"),
    "hour": _vocabulary("hour hr hh stunde"),
    "minute": _vocabulary("minute min"),
}
_DATES = _vocabulary("""
    date dates dt datetime day tradedate datadate caldt yyyymm yyyymmdd period month datum data
    fecha dato tarih tanggal päivä
    päivämäärä дата 日期 交易日期 日付 日付け 날짜 일자 ngày ημερομηνία
""")
_TIMES = _vocabulary("""
    time timestamp opentime closetime unix epoch ts t zeit uhrzeit heure hora ora czas godzina tijd время
    时间 時刻 시간
""")
_STEPS = _vocabulary("step steps t n i index idx tick row obs period day time year")
_SYMBOLS = _vocabulary("""
    symbol symbols ticker tickers tic tscode isin permno ric secid pair instrument replicate símbolo symbole
    тикер 代码 股票代码 銘柄コード 종목코드
""")


class PriceName(NamedTuple):
    rank: int  # 0 for an adjusted close; lower is better
    rest: str  # what else the name says, such as the ticker in `AAPL.Close`


@cache
def price_name(name: str) -> PriceName | None:
    if len(words(name)) > 5 and words(name)[0] in ("close", "adj") and not _is_negated(name):
        name = " ".join(words(name)[:2])  # it was copied along with its tooltip
    parts = set(words(name))
    ranks = [rank for rank, known in enumerate(_PRICES, 1) if known & parts]
    if is_other(name) or not (ranks or _ADJUSTED & parts):
        return None
    known, rank = _KNOWN | _EVENTS, 0 if _ADJUSTED & parts else ranks[0]
    if _is_negated(name) or _UNADJUSTED_RANK in ranks:
        known, rank = known | _NEGATIONS, _UNADJUSTED_RANK
    if _RESTATED & parts:
        rank = max(rank, 3)
    pieces = re.findall(r"[^\W_]+(?:[-=][^\W_]+)*|\^\w+", _unnumbered(name))
    pieces = [] if known.issuperset(parts) else pieces
    return PriceName(rank, " ".join(piece for piece in pieces if not known.issuperset(words(piece))))


def is_adjusted(name: str) -> bool:
    return bool(_adjusting_words(name)) and not _is_negated(name)


def is_other(name: str) -> bool:
    """Whether the column is known to hold something else than a closing price."""
    parts = set(words(name))
    if _ADJUSTED & parts and any(known & parts for known in _PRICES):
        parts -= _EVENTS  # a split-adjusted close
    return bool(_OTHERS & parts)


def is_signed_by_crsp(name: str) -> bool:
    """In CRSP's prices a minus sign marks the midpoint of bid and ask, and 0 a missing price."""
    return bool({"prc", "altprc", "bidlo", "askhi"}.intersection(words(name)))


def field_of(name: str) -> str | None:
    """`close` for any price, else a key of `_FIELDS`."""
    if price_name(name):
        return "close"
    return next((field for field, known in _FIELDS.items() if known.intersection(words(name))), None)


def subject_of(name: str) -> frozenset[str]:
    """What a name says besides its field: the ticker in `AAPL.Open`, or `interest` in `Open interest`."""
    field = field_of(name)
    own = _FIELDS.get(field or "", frozenset())
    if field in ("divisor", "factor"):
        own = own | _FIELDS["factor"] | _ABOUT_FACTORS
    return frozenset(words(_unnumbered(name))) - _KNOWN - _NEGATIONS - _EVENTS - own


def part_of_time(name: str) -> str | None:
    return next((part for part, known in _PARTS_OF_TIME.items() if "".join(words(name)) in known), None)


def kind_of_date(name: str) -> set[str]:
    """What sets a column of dates apart from plain ones, as `prev` or `expiry` does."""
    return {word for word in words(re.sub(r"\d", "", name)) if len(word) > 1} - _DATES - _TIMES - {"unnamed"}


def is_return(name: str) -> bool:
    return bool(_RETURNS.intersection(words(name))) and "total" not in words(name)


def is_date(name: str) -> bool:
    return bool(_DATES.intersection(words(name)))


def is_time(name: str) -> bool:
    return bool(_TIMES.intersection(words(name)))


def is_step(name: str) -> bool:
    return "".join(words(name)) in _STEPS | {"unnamed0"}


def is_symbol(name: str) -> bool:
    return "".join(words(name)) in _SYMBOLS or bool({"symbol", "ticker"}.intersection(words(name)))


def _unnumbered(name: str) -> str:
    return re.sub(r"^\d\. ", "", name)


def _adjusting_words(name: str) -> list[int]:
    return [place for place, word in enumerate(words(name)) if word in _ADJUSTED or word.startswith("adj")]


def _is_negated(name: str) -> bool:
    before = (words(name)[max(place - 2, 0) : place] for place in _adjusting_words(name))
    return any(map(_NEGATIONS.intersection, before))
