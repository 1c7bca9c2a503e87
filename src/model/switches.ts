/** What an operator can change for the whole cluster while it runs. */
export interface Switches {
  readonly healthChecks: boolean;
}

export const DEFAULT_SWITCHES: Switches = { healthChecks: true };
