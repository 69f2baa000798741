// The items as the Airflow version of these tables has them: JSON in strings, and `pid` for what runs first.
const sqlTask = (task_id: string, task_name: string, sql: string): Record<string, unknown> => {
  return { task_id, task_name, task_type: 'REDSHIFT-SQL', task_params: JSON.stringify({ sql }), status: 1 };
};

export const tasks = [
  sqlTask('1', 'create orders', 'CREATE TABLE IF NOT EXISTS orders (drink VARCHAR(20), glasses INT)'),
  sqlTask(
    '2',
    'fill orders',
    "DELETE FROM orders; INSERT INTO orders VALUES ('Negroni', 3), ('Negroni', 4), ('Mojito', 2)",
  ),
  sqlTask('3', 'create report', 'CREATE TABLE IF NOT EXISTS report (drink VARCHAR(20), glasses INT)'),
  sqlTask(
    '4',
    'fill report',
    'DELETE FROM report; INSERT INTO report SELECT drink, SUM(glasses) FROM orders GROUP BY drink HAVING SUM(glasses) >= {{ params.least }}',
  ),
];

export const ordersJob = {
  job_type: 'etl',
  job_id: '1',
  job_name: 'orders',
  task_list: '1,2',
  job_task_dependencies: '[{"task_id":"2","pid":"1"}]',
  job_params: '',
  status: 1,
};

export const reportJob = {
  ...ordersJob,
  job_id: '2',
  job_name: 'report',
  task_list: '3, 4,',
  job_task_dependencies: '[{"task_id":"4","pid":"3"}]',
  job_params: '{"least": 1}',
};

export const schedule = {
  schedule_id: '1',
  schedule_name: 'bar',
  schedule_description: 'Orders, and then their report',
  schedule_params: '{"schedule_interval":"0 2 * * * "}',
  job_list: '2,1',
  schedule_job_dependencies: '[{"job_id":"2","pid":"1"}]',
  status: 1,
};
