"""What columns are called, in the languages of the usual sources of prices."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple


@cache
def words(name: str) -> tuple[str, ...]:
    """A name without case, accents or punctuation: `<AdjClose*>` is ("adj", "close")."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold().replace("ı", "i").replace("ł", "l")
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
        price prices prc kurs cours prix precio prezzo preço preis cena koers pris cotação cotización fiyat
        цена курс 价格 価格 基準価額 가격 单位净值
    """),
    _vocabulary("value obsvalue valor valeur valore wert rate level mid"),
)
_RETURNS = _vocabulary("""
    % return returns ret retx logret logreturn pct percent change chg var variation variazione rendite
    rendement retorno rendimento zmiana изм 涨跌幅
""")
_OTHERS = _RETURNS | _vocabulary("""
    open opening high low volume vol tickvol turnover prev previous time date closetime opentime timestamp
    dividend dividends split splits factor cap shares trades count state spread interest unnamed
    eröffnung eröffnungskurs erster hoch tief volumen umsatz ouverture haut bas apertura abertura massimo
    minimo máximo máxima mínima otwarcie najwyższy najniższy wolumen открытие открытия откр макс мин
    объем açılış yüksek düşük hacim faktor
    开盘 开盘价 最高 最高价 最低 最低价 成交量 始値 高値 安値 出来高 시가 고가 저가 거래량
""")
_DATES = _vocabulary("""
    date dates dt datetime day tradedate datadate caldt period month datum data fecha dato tarih tanggal päivä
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


def price_name(name: str) -> PriceName | None:
    if len(words(name)) > 5 and words(name)[0] in ("close", "adj"):  # copied along with its tooltip
        name = " ".join(words(name)[:2])
    parts = words(name)
    if is_other(name):
        return None
    ranks = [rank for rank, known in enumerate(_PRICES, 1) if known.intersection(parts)]
    if _ADJUSTED.intersection(parts):
        ranks = [0]
    if not ranks:
        return None
    pieces = re.findall(r"[^\W_]+(?:[-=][^\W_]+)*|\^\w+", re.sub(r"^\d\. ", "", name))
    known = _ADJUSTED.union(*_PRICES)
    return PriceName(ranks[0], " ".join(piece for piece in pieces if not known.issuperset(words(piece))))


def is_other(name: str) -> bool:
    """Whether the column is known to hold something else than a closing price."""
    return bool(_OTHERS.intersection(words(name)))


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
