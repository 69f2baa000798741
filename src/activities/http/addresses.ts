import { lookup } from 'node:dns';
import { BlockList, isIP, type LookupFunction } from 'node:net';
import type { AddressRules } from '../../connections/http-schema.js';
import { DrayageError } from '../../operations/errors.js';

// Cloud hosts hand out their credentials here. The last is AWS's address for that on IPv6.
const LINK_LOCAL = ['169.254.0.0/16', 'fe80::/10', 'fd00:ec2::/32'];

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

export class AddressGuard {
  private readonly blocked = new BlockList();

  constructor({ allowLinkLocal, blockedNetworks }: AddressRules) {
    for (const network of [...(allowLinkLocal ? [] : LINK_LOCAL), ...blockedNetworks]) {
      const [address = '', bits] = network.split('/');
      this.blocked.addSubnet(address, Number(bits), familyOf(address));
    }
  }

  /** The error for a host that is, or resolves to, a refused address. */
  refusal(host: string, addresses = [host.replace(/^\[|\]$/g, '')]): DrayageError | undefined {
    const refused = addresses.find((address) => isIP(address) && this.blocked.check(address, familyOf(address)));
    if (!refused) return undefined;
    return new DrayageError(
      'AddressRefused',
      `Refused to connect to ${host}: ${refused} is link-local or in a blocked network. See \`http\` in the worker's config.`,
    );
  }

  /** Judges the very addresses that the socket will use, so that a name cannot change between check and use. */
  readonly lookup: LookupFunction = (host, options, callback) => {
    lookup(host, options, (error, found, family) => {
      const addresses = error ? [] : typeof found === 'string' ? [found] : found.map(({ address }) => address);
      callback(error ?? this.refusal(host, addresses) ?? null, found, family);
    });
  };
}
