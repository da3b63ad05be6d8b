import { usageError } from '../errors.ts';
import type { Statement } from './job.ts';

export interface Token {
  /** In upper case for a word. Every kind of string is `'`, and the end of a statement is empty. */
  text: string;
  start: number;
  end: number;
}

const DELIMITER_LINE = /^\s*FME_SQL_DELIMITER[ \t]+(\S+)[ \t]*(?:\r?\n|$)/i;
const BLANK = /\s+|--.*/y;
const WORD = /[\p{L}\p{N}_$#]+/uy;
const QUOTE = /n?q'(\S)|e'|['"`]|\$(?:[\p{L}_][\p{L}\p{N}_]*)?\$|\/\*/iuy;
const BRACKETS: Record<string, string> = { '[': ']', '{': '}', '(': ')', '<': '>' };
const UNIT_START =
  /^(<|DECLARE (?!\S+ (BINARY |INSENSITIVE |NO |SCROLL )*CURSOR )|BEGIN (?!;|TRANSACTION |WORK |ISOLATION |READ |$)|CREATE (OR REPLACE )?((NON)?EDITIONABLE |DEFINER .*?)?(PROCEDURE|FUNCTION|PACKAGE|TRIGGER|EVENT|TYPE BODY) )/;

function matchAt(pattern: RegExp, script: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(script);
}

function quoteEnd(script: string, opening: RegExpExecArray): number {
  const [open, bracket] = opening;
  const escapes = /^e'/i.test(open);
  const close = bracket ? `${BRACKETS[bracket] ?? bracket}'` : escapes ? "'" : open === '/*' ? '*/' : open;
  for (let at = opening.index + open.length; at < script.length; at++) {
    if (escapes && (script[at] === '\\' || script.startsWith("''", at))) at++;
    else if (script.startsWith(close, at)) return at + close.length;
  }
  const line = script.slice(0, opening.index).split('\n').length;
  const hint = 'Close it, or give the statement as { sql: ... }, which is sent as it is.';
  throw usageError('bad-script', `has a quote or comment that opens on its line ${line} and never closes`, hint);
}

/** `/` and words such as `GO` also occur inside SQL, so they end a statement only at the end of a line. */
function delimiterPattern(delimiter: string): RegExp {
  if (delimiter === ';') return /\/(?=[ \t]*$)(?<=^[ \t]*\/)/my;
  const literal = RegExp.escape(delimiter);
  return new RegExp(/^(\/|\w+)$/.test(delimiter) ? `${literal}(?=[ \t]*$)` : literal, 'imy');
}

export function tokenize(script: string, delimiter: string): Token[] {
  const ending = delimiterPattern(delimiter);
  const tokens: Token[] = [];
  for (let start = 0, end = 0; start < script.length; start = end) {
    const blank = matchAt(BLANK, script, start);
    const ended = !blank && matchAt(ending, script, start);
    const quote = !blank && !ended && matchAt(QUOTE, script, start);
    if (quote) {
      end = quoteEnd(script, quote);
      // MySQL runs what is in a comment that starts with `!`.
      if (quote[0] !== '/*' || script[start + 2] === '!') tokens.push({ text: "'", start, end });
      continue;
    }
    let text = (blank || ended || matchAt(WORD, script, start))?.[0] ?? script.charAt(start);
    if (!ended && /^[$#]/.test(delimiter) && text.indexOf(delimiter) > 0) text = text.slice(0, text.indexOf(delimiter));
    end = start + text.length;
    if (!blank) tokens.push({ text: ended ? '' : text.toUpperCase(), start, end });
  }
  return tokens;
}

function startsUnit(tokens: readonly Token[], first: number): boolean {
  const words = tokens.slice(first, first + 12).map(({ text }) => text);
  return UNIT_START.test(`${words.join(' ')} `);
}

/** The position of the token that ends the statement, and whether the statement has a body with `END`. */
function findEnd(tokens: readonly Token[], first: number, bySemicolon: boolean): { last: number; block: boolean } {
  const unit = startsUnit(tokens, first);
  /** What awaits an END. Declarations share theirs with the BEGIN that follows them. */
  const open: ('declarations' | 'body' | 'case')[] = [];
  let [header, mysql, block, depth, at] = [false, false, false, 0, first];
  for (; at < tokens.length; at++) {
    const [previous, word, next = ''] = [tokens[at - 1]?.text, tokens[at]?.text, tokens[at + 1]?.text];
    if (word === '' || (word === ';' && bySemicolon && open.length === 0 && depth <= 0)) break;
    if (word === '(' || word === ')') depth += word === '(' ? 1 : -1;
    if (!unit || depth > 0 || previous === '.') continue;
    if (word === 'PROCEDURE' || word === 'FUNCTION' || word === 'PACKAGE' || word === 'BODY') header = true;
    else if (word === ';') header = false;
    else if (header && (word === 'IS' || word === 'AS')) {
      header = false;
      if (!["'", 'LANGUAGE', 'EXTERNAL'].includes(next)) open.push('declarations');
    } else if (word === 'DECLARE' && !mysql) open.push('declarations');
    else if (word === 'BEGIN') {
      // A MySQL routine has no declarations ahead of its BEGIN; inside it, DECLARE is a plain statement.
      mysql ||= open.length === 0 && tokens[first]?.text === 'CREATE' && (header || next === 'DECLARE');
      header = false;
      if (open.at(-1) === 'declarations') open.pop();
      open.push('body');
    } else if (word === 'COMPOUND') open.push('body');
    else if (word === 'CASE' && previous !== 'END') open.push('case');
    else if (word === 'END' && !['IF', 'LOOP', 'WHILE', 'REPEAT'].includes(next)) block = open.pop() !== 'case';
  }
  return { last: at, block };
}

/**
 * Splits a script for any of the engines. A PL/SQL block keeps its last semicolon, which Oracle needs; any other
 * statement loses it, as Oracle needs too. A leading `-` marks a statement whose error is ignored.
 */
export function splitScript(typed: string, chosen?: string): Statement[] {
  const declared = DELIMITER_LINE.exec(typed);
  const delimiter = declared?.[1] ?? chosen ?? ';';
  const script = typed.slice(declared?.[0].length ?? 0).replaceAll('\r\n', '\n');
  const tokens = tokenize(script, delimiter);
  const statements: Statement[] = [];
  for (let at = 0; at < tokens.length;) {
    const ignoreError = tokens[at]?.text === '-';
    const first = ignoreError ? at + 1 : at;
    const { last, block } = findEnd(tokens, first, delimiter === ';');
    const own = tokens.slice(first, last);
    if (own.at(-1)?.text === ';') own.pop();
    const sql = script.slice(own[0]?.start ?? 0, own.at(-1)?.end ?? 0);
    if (sql) statements.push({ sql: block ? `${sql};` : sql, ignoreError });
    at = last + 1;
  }
  return statements;
}
