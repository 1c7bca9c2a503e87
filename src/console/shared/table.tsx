import { ActionIcon, Group, NativeSelect, Pagination, Table, Text, TextInput } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { type Icon, IconSearch } from "@tabler/icons-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import type { Page } from "../../model/config.js";
import { formatCount } from "./format.js";
import { PAGE_SIZES, useView, type View } from "./view.js";
import { common } from "./words.js";

const TYPING_PAUSE_MS = 200;

export interface Column<Row> {
  /** If it is a text, a phone shows it in every row. */
  title: ReactNode;
  hint?: string;
  cell(row: Row): ReactNode;
  width?: number | string;
  /** For numbers and buttons. */
  right?: boolean;
}

interface RowsProps<Row> {
  rows: readonly Row[];
  /** One that is `false` is left out. */
  columns: (Column<Row> | false)[];
  keyOf(row: Row, at: number): string | number;
}

export function Rows<Row>({ rows, columns, keyOf }: RowsProps<Row>): ReactNode {
  const shown = [...columns.entries()].filter((entry): entry is [number, Column<Row>] => entry[1] !== false);
  return (
    <div className="panel rows">
      <Table highlightOnHover verticalSpacing={7} horizontalSpacing="md">
        <Table.Thead>
          <Table.Tr>
            {shown.map(([place, { title, hint, width, right }]) => (
              <Table.Th key={place} title={hint} w={width} ta={right ? "right" : undefined}>
                {title}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {rows.map((row, at) => (
            <Table.Tr key={keyOf(row, at)}>
              {shown.map(([place, { title, cell, right }]) => (
                <td
                  key={place}
                  data-title={typeof title === "string" ? title : undefined}
                  className={right ? "right" : undefined}
                >
                  {cell(row)}
                </td>
              ))}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </div>
  );
}

interface Count {
  totalCount: number;
  /** The node stopped counting there. */
  mayBeMore?: boolean;
}

export function Pager({ totalCount, mayBeMore }: Count): ReactNode {
  const { page, refine } = useView();
  const pages = Math.max(1, Math.ceil(totalCount / page.pageSize));
  // The last page may have been emptied, here or by somebody else.
  useEffect(() => {
    if (page.pageNo > pages && !mayBeMore) refine({ page: pages });
  });
  return (
    <Group justify="space-between">
      <Text size="sm" c="dimmed">
        {common[mayBeMore ? "atLeast" : "total"](formatCount(totalCount))}
      </Text>
      {totalCount > (PAGE_SIZES[0] as number) && (
        <Group gap="xs">
          <Pagination
            size="sm"
            total={pages}
            value={page.pageNo}
            onChange={(next) => refine({ page: next })}
            getItemProps={(number) => ({ "aria-label": common.page(number) })}
            getControlProps={(control) => ({
              "aria-label": control === "next" ? common.next : common.previous,
            })}
          />
          <NativeSelect
            size="xs"
            aria-label={common.pageSize}
            value={page.pageSize}
            data={PAGE_SIZES.map((size) => ({ value: String(size), label: common.perPage(size) }))}
            onChange={({ target }) => refine({ size: target.value })}
          />
        </Group>
      )}
    </Group>
  );
}

type PagedRowsProps<Row> = Omit<RowsProps<Row>, "rows"> & { page: Page<Row> & Count; empty: ReactNode };

export function PagedRows<Row>({ page, empty, ...table }: PagedRowsProps<Row>): ReactNode {
  if (page.totalCount === 0) return empty;
  return (
    <>
      <Rows rows={page.items} {...table} />
      <Pager totalCount={page.totalCount} mayBeMore={page.mayBeMore} />
    </>
  );
}

/** Searches and pages a list that comes whole. */
export function pageIn<Row>(
  { get, page: { pageNo, pageSize } }: View,
  all: readonly Row[],
  textsOf: (row: Row) => string[],
): Page<Row> {
  const wanted = get("q").toLowerCase();
  const found = all.filter((row) => textsOf(row).some((text) => text.toLowerCase().includes(wanted)));
  return { totalCount: found.length, items: found.slice((pageNo - 1) * pageSize, pageNo * pageSize) };
}

interface FilterProps {
  /** Of the URL. */
  parameter: string;
  label: string;
  /** The main one of a page is wider, and the key "/" leads to it. */
  main?: boolean;
}

export function TextFilter({ parameter, label, main }: FilterProps): ReactNode {
  const view = useView();
  const applied = view.get(parameter);
  const [typed, setTyped] = useState(applied);
  const sent = useRef(applied);
  const apply = useDebouncedCallback((text: string) => {
    sent.current = text.trim();
    view.refine({ [parameter]: sent.current });
  }, TYPING_PAUSE_MS);
  // A link or the Back button changed it. Our own change must not undo what was typed since.
  useEffect(() => {
    if (applied !== sent.current) setTyped(applied);
    sent.current = applied;
  }, [applied]);
  return (
    <TextInput
      type="search"
      aria-label={label}
      placeholder={label}
      value={typed}
      flex={main ? "2 1 15rem" : "1 1 7rem"}
      maw={main ? 380 : 200}
      leftSection={main && <IconSearch size={16} />}
      data-search={main}
      onChange={({ target }) => {
        setTyped(target.value);
        apply(target.value);
      }}
    />
  );
}

/** `choices` are labels by value. The one with the empty value filters nothing. */
export function ChoiceFilter({
  parameter,
  label,
  choices,
}: FilterProps & { choices: [value: string, label: string][] }): ReactNode {
  const view = useView();
  return (
    <NativeSelect
      aria-label={label}
      value={view.get(parameter)}
      data={choices.map(([value, text]) => ({ value, label: text }))}
      onChange={({ target }) => view.refine({ [parameter]: target.value })}
    />
  );
}

interface RowActionProps {
  icon: Icon;
  label: string;
  /** Tells a screen reader which row it is on. */
  of: string;
  danger?: boolean;
  onClick(): void;
}

export function RowAction({ icon: Picture, label, of, danger, onClick }: RowActionProps): ReactNode {
  return (
    <ActionIcon
      variant="subtle"
      color="gray"
      className={danger ? "danger" : undefined}
      title={label}
      aria-label={`${label}: ${of}`}
      onClick={onClick}
    >
      <Picture size={16} />
    </ActionIcon>
  );
}
