"""The format mistakes, by id. They are found independently of the arithmetic ones."""

FORMAT_MISTAKES = {
    "spaces-in-output": "Your answer has spaces or extra line breaks. Print compact JSON.",
    "missing-newline": "Your answer does not end with a newline.",
    "crlf-line-ending": r"Your answer ends with \r\n. End it with \n.",
    "logs-on-stdout": "You print other text on standard output. Send logs to standard error.",
    "keys-not-quoted": "Your keys are not in double quotes. Print JSON, not a native object.",
    "wrong-key": "Your answer has a key with another name. Use the keys of the expected answer.",
    "key-order": "Your keys are correct, but in another order.",
    "quoted-numbers": 'You print numbers as strings: print 0.5, not "0.5".',
    "decimal-comma": "You print a decimal comma, as in 0,5. Use a locale with a decimal point.",
    "not-rounded": "You print more than four decimals. Round when you print.",
    "too-few-decimals": "You round to fewer than four decimals.",
    "truncated": "You truncate to four decimals. Round to the nearest: 0.12346 is 0.1235.",
    "trailing-zeros": "You keep trailing zeros: print 0.5, not 0.5000.",
    "number-spelling": "You write a number another way: print 0, not -0, and 0.0001, not 1.0E-4.",
    "float-for-integer": "You print an integer with a decimal point: print 1, not 1.0.",
    "accepts-invalid": "You answer an invalid request. Write `error` to standard error and exit 1.",
    "error-on-stdout": "You report an error on standard output. It belongs on standard error.",
    "error-capitalized": "You write `Error` or `ERROR`. Standard error must contain `error`.",
    "wrong-exit-code": "You report an error, but do not exit with code 1.",
}
