import { memo } from "preact/compat";
import { api } from "../api/client";
import { useLoad } from "../api/load";
import type { Source } from "../api/schemas";
import { Code } from "../ui/code";
import { Section, Values } from "../ui/facts";
import { Awaited } from "../ui/notice";

export const PlanSource = memo(({ plan }: { plan: string }) => (
  <Awaited source={useLoad<Source>(api`/plans/${plan}/source`)}>
    {({ file, text, variables }) => (
      <>
        {Object.keys(variables).length > 0 && (
          <Section title="Variables given">
            <Values values={variables} />
          </Section>
        )}
        <Section title={file}>
          <Code text={text} language="yaml" label="The plan's file" />
        </Section>
      </>
    )}
  </Awaited>
));
