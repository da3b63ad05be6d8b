import type { Failure } from '../errors.ts';
import type { Connection } from './connection.ts';

export const MASK = '***';
const SECRET_KEYS: ReadonlySet<string> = new Set([
  'password',
  'wallet_password',
  'secret_access_key',
  'session_token',
  'ssh_password',
  'ssh_passphrase',
]);

/** A key may be given as a path, which is no secret, or as its own text. */
export function isSecret(key: string, value: string): boolean {
  return SECRET_KEYS.has(key) || value.includes('PRIVATE KEY-----') || value.startsWith('PuTTY-User-Key-File');
}

export function secretsOf({ settings }: Pick<Connection, 'settings'>): string[] {
  return Object.entries(settings).flatMap(([key, value]) => (value && isSecret(key, value) ? [value] : []));
}

/** Such a password is also a likely name or number, and masking it there would garble the message and give it away. */
function isCommon(secret: string, visible: ReadonlySet<string>): boolean {
  return secret.length < 5 || /^([a-z_]{1,10}|[A-Z_]{1,10}|\d{1,5})$/.test(secret) || visible.has(secret.toLowerCase());
}

function anyOf(secrets: readonly string[]): string {
  const forms = secrets.flatMap((secret) => [secret, encodeURIComponent(secret), JSON.stringify(secret).slice(1, -1)]);
  const longestFirst = [...new Set(forms)].sort((a, b) => b.length - a.length);
  return longestFirst.map((form) => RegExp.escape(form)).join('|');
}

/** The last defence for error text. A common password is masked only where it stands as a password. */
export function redactor(connections: readonly Pick<Connection, 'settings'>[]): (text: string) => string {
  const settings = connections.flatMap((connection) => Object.entries(connection.settings));
  const visible = new Set(
    settings.flatMap(([key, value]) => (value && !isSecret(key, value) ? [value.toLowerCase()] : [])),
  );
  const secrets = connections.flatMap(secretsOf);
  const rare = anyOf(secrets.filter((secret) => !isCommon(secret, visible)));
  const common = anyOf(secrets.filter((secret) => isCommon(secret, visible)));
  const label = String.raw`(?:[Pp]ass(?:word|phrase)|PASS(?:WORD|PHRASE)|pwd|PWD|[Ss]ecret\w{0,11})["']?(?: ?[=:] ?["']?| ["'])|(?:identified by|IDENTIFIED BY) ["']?`;
  const patterns = [
    ...(rare ? [rare] : []),
    ...(common ? [`(?<=[^/][:/]"?)(?:${common})(?="?@)`, String.raw`(?<=${label})(?:${common})(?!\w)`] : []),
  ];
  const pattern = new RegExp(patterns.join('|'), 'g');
  return (text) => (patterns.length === 0 ? text : text.replaceAll(pattern, MASK));
}

export function redactFailure(failure: Failure, connections: readonly Connection[]): Failure {
  const redact = redactor(connections);
  return { ...failure, message: redact(failure.message), hint: failure.hint && redact(failure.hint) };
}
