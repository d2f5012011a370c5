"""What a column's name says about its role. Values alone can't tell a customer from a store."""

import re

_SUFFIX = r"(id|uid|uuid|guid|key|ref|number|num|nbr|no|nr|code|name|hash)"
# New data usually has new ones of these...
_INDIVIDUAL = (
    r"(customer|cust|client|user|member|subscriber|account|acct|household|family|person|individual"
    r"|patient|subject|participant|respondent|student|pupil|employee|applicant|borrower|visitor"
    r"|speaker|animal|specimen|session)"
)
# ...and the same ones of these, which makes them features.
_CATEGORY = (
    r"(store|shop|branch|outlet|site|warehouse|station|location|place|region|area|zone|district"
    r"|neighbou?rhood|city|town|county|state|country|zip|postal|post|market|product|item|sku|article"
    r"|brand|model|merchant|vendor|supplier|seller|category|class|type|segment|channel|campaign"
    r"|department|dept|division|team|route|airport|carrier|job|occupation|status|weather)"
)
_INDIVIDUAL_NAME = re.compile(rf"{_INDIVIDUAL}|(.* )?{_INDIVIDUAL} ?{_SUFFIX}|e ?mail|u?u?id|guid")
_CATEGORY_NAME = re.compile(rf"(.* )?{_CATEGORY}( ?{_SUFFIX})?")
_IDENTIFIER_NAME = re.compile(r"id .*|.* (id|uid|uuid|guid)")
_BIRTH_NAME = re.compile(r".*(birth|\bborn\b|\bdob\b|\bd o b\b).*")
_YEAR_NAME = re.compile(r"(.* )?(year|yr)")
_TIME_NAME = re.compile(
    r"(year ?)?(quarter|month|week|day|period|date|time)( (id|index|key|number|num|no))?"
    r"|(.* )?(timestamp|datetime|date)|(unix|epoch|event) time|time ?step"
)


def is_individual_name(name: str) -> bool:
    return _match_words(_INDIVIDUAL_NAME, name)


def is_identifier_name(name: str) -> bool:
    return is_individual_name(name) or (
        _match_words(_IDENTIFIER_NAME, name) and not is_category_name(name)
    )


def is_category_name(name: str) -> bool:
    return _match_words(_CATEGORY_NAME, name)


def is_birth_date_name(name: str) -> bool:
    return _match_words(_BIRTH_NAME, name)


def is_year_name(name: str) -> bool:
    return _match_words(_YEAR_NAME, name) and not re.search(
        r"(?i)(\b|_)(per|last|this)(\b|_)", name
    )


def is_time_name(name: str) -> bool:
    return _match_words(_TIME_NAME, name) or is_year_name(name)


def _match_words(pattern: re.Pattern[str], name: str) -> bool:
    """Match the name as lowercase words: `customerID` and `customer_id` are "customer id"."""
    words = re.findall(r"[^\W_]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", name[:200]))
    return bool(pattern.fullmatch(" ".join(words).lower()))
