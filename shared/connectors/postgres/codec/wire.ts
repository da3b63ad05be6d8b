/** The signature, the flags and the length of an empty extension. */
export const COPY_HEADER = Buffer.from('PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0', 'latin1');

/** The type and the length that start every message of the protocol. */
export const FRAME_BYTES = 5;
export const COPY_DATA = 0x64;

/** PostgreSQL counts from 2000, and the fast forms from 1970. */
export const EPOCH_DAYS = 10_957;
export const EPOCH_MICROS = 946_684_800_000_000;
